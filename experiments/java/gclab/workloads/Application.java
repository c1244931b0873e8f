package gclab.workloads;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.zip.CRC32;

/** A workload that drives a real application. Its checksum covers everything that the application produces. */
abstract class Application extends Workload {
    static final int THREADS = 4;

    /** Does the work in an empty folder, and returns its checksum. */
    abstract long iterate(File folder) throws Exception;

    @Override
    final long iterate() throws Exception {
        File folder = Files.createTempDirectory("gclab-").toFile();
        try {
            return iterate(folder);
        } finally {
            delete(folder);
        }
    }

    private static void delete(File file) throws IOException {
        File[] children = file.listFiles();
        for (File child : children == null ? new File[0] : children) delete(child);
        Files.delete(file.toPath());
    }

    /** The amount of work: {@code smoke} at scale 0, and otherwise {@code full} times the scale. */
    final int sized(int smoke, int full) {
        return count("scale") == 0 ? smoke : full * count("scale");
    }

    static String resource(String name) throws IOException {
        try (InputStream in = Application.class.getResourceAsStream(name)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    static long checksum(byte[] bytes) {
        CRC32 checksum = new CRC32();
        checksum.update(bytes);
        return checksum.getValue();
    }

    static long checksum(CharSequence text) {
        return checksum(text.toString().getBytes(StandardCharsets.UTF_8));
    }
}
