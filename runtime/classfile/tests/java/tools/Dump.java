import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Prints the class files under each jar, directory or jrt: URI named, each after its length, and then 0. */
public final class Dump {
    private Dump() {}

    public static void main(String[] sources) throws IOException {
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(System.out, 1 << 16))) {
            for (String source : sources) {
                if (source.endsWith(".jar")) {
                    try (FileSystem jar = FileSystems.newFileSystem(Path.of(source))) {
                        dump(jar.getPath("/"), out);
                    }
                } else {
                    dump(source.startsWith("jrt:") ? Path.of(URI.create(source)) : Path.of(source), out);
                }
                out.writeInt(0);
            }
        }
    }

    private static void dump(Path root, DataOutputStream out) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.sorted().toList()) {
                if (file.toString().endsWith(".class") && !file.endsWith("module-info.class")) {
                    byte[] bytes = Files.readAllBytes(file);
                    out.writeInt(bytes.length);
                    out.write(bytes);
                }
            }
        }
    }
}
