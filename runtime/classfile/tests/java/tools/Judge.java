import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Defines and links class files, each in a loader of its own, and runs none of them.
 *
 * <p>The file named holds a count of companion classes, the name and bytes of each, and then the cases.
 * Each case gives a line of tab-separated fields: the last stage reached, the error's class, its message,
 * and the classes that the JVM asked the loader for.
 */
public final class Judge extends ClassLoader {
    private static final Map<String, byte[]> COMPANIONS = new HashMap<>();

    private final List<String> requests = new ArrayList<>();

    private Judge() {
        super(null);
    }

    public static void main(String[] arguments) throws IOException {
        try (DataInputStream in =
                        new DataInputStream(new BufferedInputStream(Files.newInputStream(Path.of(arguments[0]))));
                PrintWriter out = new PrintWriter(System.out, false, StandardCharsets.UTF_8)) {
            for (int count = in.readInt(); count > 0; count--) {
                COMPANIONS.put(new String(block(in), StandardCharsets.UTF_8).replace('/', '.'), block(in));
            }
            for (int count = in.readInt(); count > 0; count--) {
                out.println(new Judge().judge(block(in)));
            }
        }
    }

    private static byte[] block(DataInputStream in) throws IOException {
        return in.readNBytes(in.readInt());
    }

    private String judge(byte[] bytes) {
        String stage = "define";
        Throwable error = null;
        try {
            Class<?> defined = defineClass(null, bytes, 0, bytes.length);
            stage = "link";
            // Looking for a member links the class, and does not initialise it.
            MethodHandles.privateLookupIn(defined, MethodHandles.lookup())
                    .findStaticGetter(defined, "no such field", int.class);
        } catch (NoSuchFieldException linked) {
            stage = "done";
        } catch (IllegalAccessException wrapper) {
            error = wrapper.getCause();
        } catch (LinkageError | SecurityException refusal) {
            error = refusal;
        }
        return String.join(
                "\t",
                stage,
                error == null ? "" : error.getClass().getSimpleName(),
                error == null ? "" : printable(String.valueOf(error.getMessage())),
                printable(String.join(";", requests).replace('.', '/')));
    }

    private static String printable(String text) {
        return text.replace('\n', ' ').replace('\r', ' ').replace('\t', ' ');
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        requests.add(name);
        return super.loadClass(name, resolve);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = COMPANIONS.get(name);
        if (bytes == null) {
            throw new ClassNotFoundException(name);
        }
        return defineClass(name, bytes, 0, bytes.length);
    }
}
