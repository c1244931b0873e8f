import java.nio.file.Files;
import java.nio.file.Path;

/** Holds 800 MB, drops it, collects five times, and prints the megabytes that are still resident. */
public class GiveBack {
    static Object[] data;

    public static void main(String[] args) throws Exception {
        data = new Object[8_000_000];
        for (int i = 0; i < data.length; i++) data[i] = new byte[84];
        data = null;
        for (int i = 0; i < 5; i++) {
            System.gc();
            Thread.sleep(300);
        }
        long pages = Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]);
        System.out.println(pages / 256.0);
    }
}
