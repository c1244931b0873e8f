import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;

/** Prints what the machine's limits leave it. */
public class Resources {
    static Object garbage;

    /** Starts up to that many threads, lets them all end, and returns how many there were. */
    static int holdThreads(int most, Runnable meanwhile) throws InterruptedException {
        var release = new Semaphore(0);
        List<Thread> threads = new ArrayList<>();
        try {
            while (threads.size() < most) {
                var thread = new Thread(release::acquireUninterruptibly);
                thread.start();
                threads.add(thread);
            }
        } catch (OutOfMemoryError e) {
            if (!e.getMessage().startsWith("unable to create native thread")) throw e;
        }
        meanwhile.run();
        release.release(threads.size());
        for (var thread : threads) thread.join();
        return threads.size();
    }

    /** How many megabytes of writable mappings are closed to huge pages. */
    static long smallPagedMegabytes() {
        try {
            long count = 0, kilobytes = 0;
            for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
                if (line.startsWith("Size:")) kilobytes = Long.parseLong(line.replaceAll("\\D", ""));
                if (line.startsWith("VmFlags:") && line.contains(" nh") && line.contains(" wr")) count += kilobytes;
            }
            return count >> 10;
        } catch (java.io.IOException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        for (String question : args) {
            switch (question) {
                case "heap" -> System.out.println(Runtime.getRuntime().maxMemory() >> 20);
                case "processors" -> System.out.println(Runtime.getRuntime().availableProcessors());
                case "threads" -> System.out.println(holdThreads(500, System::gc));
                case "turnover" -> {
                    int total = 0;
                    for (int round = 0; round < 40; round++) total += holdThreads(50, () -> {});
                    System.out.println(total);
                }
                case "pages" -> holdThreads(20, () -> System.out.println(smallPagedMegabytes()));
                case "fill" -> {
                    // A collector that copies can keep under half of its heap alive. The garbage touches the rest.
                    long arrays = Runtime.getRuntime().maxMemory() / 8_000;
                    List<long[]> kept = new ArrayList<>();
                    while (kept.size() <= arrays / 4) kept.add(new long[1000]);
                    for (long i = 0; i < 2 * arrays; i++) garbage = new long[1000];
                    System.gc();
                    System.out.println(kept.size() * 8_000L >> 20);
                }
                default -> throw new IllegalArgumentException(question);
            }
        }
    }
}
