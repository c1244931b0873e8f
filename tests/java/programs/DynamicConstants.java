import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.invoke.TypeDescriptor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;

/** Dynamic constants and call sites of shapes that javac does not write. */
public class DynamicConstants {
    static final int INTEGER = 3, CLASS = 7, STRING = 8, METHOD = 10, NAME_AND_TYPE = 12;
    static final int METHOD_HANDLE = 15, METHOD_TYPE = 16, DYNAMIC = 17, CALL_SITE = 18;
    static final int LDC = 0x13, LDC2 = 0x14, INVOKEDYNAMIC = 0xba;
    static final String OBJECT = "Ljava/lang/Object;";

    /** The name says what to do. */
    public static Object bootstrap(Lookup lookup, String name, TypeDescriptor type, Object... arguments) {
        System.out.println("bootstrap " + name + " " + type + " " + Arrays.deepToString(arguments));
        return switch (name) {
            case "null" -> null;
            case "number" -> 65;
            case "array" -> new int[] {1, 2};
            case "site" -> new ConstantCallSite(MethodHandles.constant(Object.class, "linked"));
            case "exception" -> throw new IllegalStateException();
            case "error" -> throw new AssertionError();
            default -> name;
        };
    }

    /** A class with one bootstrap method, and one method that returns what an instruction yields. */
    static class Assembly extends ClassLoader {
        final ByteArrayOutputStream pool = new ByteArrayOutputStream(), bootstraps = new ByteArrayOutputStream();
        int next = 1, bootstrapCount;
        final int handle;

        Assembly() throws IOException {
            String descriptor = MethodType.methodType(Object.class, Lookup.class, String.class, TypeDescriptor.class,
                    Object[].class).toMethodDescriptorString();
            int method = entry(METHOD, entry(CLASS, text("DynamicConstants")), named("bootstrap", descriptor));
            pool.write(METHOD_HANDLE);
            pool.write(6);
            shorts(pool, method);
            handle = next++;
        }

        static void shorts(ByteArrayOutputStream out, int... values) {
            Arrays.stream(values).forEach(value -> out.writeBytes(new byte[] {(byte) (value >> 8), (byte) value}));
        }

        int entry(int tag, int... values) {
            pool.write(tag);
            shorts(pool, values);
            return next++;
        }

        int text(String text) throws IOException {
            pool.write(1);
            new DataOutputStream(pool).writeUTF(text);
            return next++;
        }

        int named(String name, String descriptor) throws IOException {
            return entry(NAME_AND_TYPE, text(name), text(descriptor));
        }

        /** An argument of 0 stands for the entry itself. */
        int dynamic(int tag, String name, String descriptor, int... arguments) throws IOException {
            int self = entry(tag, bootstrapCount++, named(name, descriptor));
            shorts(bootstraps, handle, arguments.length);
            shorts(bootstraps, Arrays.stream(arguments).map(argument -> argument == 0 ? self : argument).toArray());
            return self;
        }

        Method yielding(int opcode, int index, String type) throws Exception {
            ByteArrayOutputStream rest = new ByteArrayOutputStream(), file = new ByteArrayOutputStream();
            shorts(rest, 0x21, entry(CLASS, text("Made")), entry(CLASS, text("java/lang/Object")), 0, 0, 1);
            shorts(rest, 0x9, text("get"), text("()" + type), 1, text("Code"), 0, 18, 2, 0, 0, 6);
            int exit = switch (type) {
                case "I" -> 0xac;
                case "J" -> 0xad;
                case "D" -> 0xaf;
                default -> 0xb0;
            };
            // The zeros are two more operands, or two nops.
            rest.writeBytes(new byte[] {(byte) opcode, (byte) (index >> 8), (byte) index, 0, 0, (byte) exit});
            shorts(rest, 0, 0, 1, text("BootstrapMethods"), 0, 2 + bootstraps.size(), bootstrapCount);
            bootstraps.writeTo(rest);
            shorts(file, 0xcafe, 0xbabe, 0, 61, next);
            pool.writeTo(file);
            rest.writeTo(file);
            return defineClass(null, file.toByteArray(), 0, file.size()).getMethod("get");
        }
    }

    interface Entry {
        int add(Assembly assembly) throws IOException;
    }

    /** Runs the instruction twice, which shows what is remembered of the first time. */
    static void show(int opcode, String type, Entry entry) throws Exception {
        Assembly assembly = new Assembly();
        Method get = assembly.yielding(opcode, entry.add(assembly), type);
        for (int round = 0; round < 2; round++) {
            try {
                System.out.println(get.invoke(null));
            } catch (InvocationTargetException e) {
                System.out.println(e.getCause().getClass());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (String name : new String[] {"text", "null", "exception", "error", "site"}) {
            show(LDC, OBJECT, a -> a.dynamic(DYNAMIC, name, "Ljava/lang/String;"));
            show(INVOKEDYNAMIC, OBJECT, a -> a.dynamic(CALL_SITE, name, "()" + OBJECT));
        }
        show(LDC, "I", a -> a.dynamic(DYNAMIC, "number", "I"));
        show(LDC2, "J", a -> a.dynamic(DYNAMIC, "number", "J"));
        show(LDC2, "D", a -> a.dynamic(DYNAMIC, "number", "D"));
        show(LDC, OBJECT, a -> a.dynamic(DYNAMIC, "loneNull", OBJECT, a.dynamic(DYNAMIC, "null", OBJECT)));
        show(LDC, OBJECT, a -> a.dynamic(DYNAMIC, "loneArray", OBJECT, a.dynamic(DYNAMIC, "array", "[I")));
        show(LDC, OBJECT, a -> a.dynamic(DYNAMIC, "many", OBJECT, a.entry(INTEGER, 1, 2), a.entry(STRING, a.text("s")),
                a.entry(CLASS, a.text("[J")), a.entry(METHOD_TYPE, a.text("(I)V")), a.handle, a.dynamic(DYNAMIC, "number", "J")));
        show(LDC, OBJECT, a -> a.dynamic(DYNAMIC, "cycle", OBJECT, 0));
        show(LDC, OBJECT, a -> a.dynamic(DYNAMIC, "text", "LAbsent;"));
        show(LDC, OBJECT, a -> a.entry(METHOD_TYPE, a.text("(Ljava/lang/AbstractStringBuilder;)V")));
    }
}
