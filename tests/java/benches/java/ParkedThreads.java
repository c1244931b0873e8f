import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;

/** ParkedThreads COUNT DEPTH: parks threads that many calls deep, lets them end, and prints what they cost. */
public class ParkedThreads {
    static long kilobytes(String key) throws Exception {
        String status = Files.readString(Path.of("/proc/self/status"));
        return Long.parseLong(status.split(key + ":")[1].trim().split(" ")[0]);
    }

    static int descend(int depth, Runnable bottom) {
        if (depth > 0) return descend(depth - 1, bottom) + 1;
        bottom.run();
        return 0;
    }

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[0]), depth = Integer.parseInt(args[1]);
        long before = kilobytes("VmRSS");
        var parked = new CountDownLatch(count);
        var release = new Semaphore(0);
        List<Thread> threads = new ArrayList<>();
        while (threads.size() < count) {
            var thread = new Thread(() -> descend(depth, () -> {
                parked.countDown();
                release.acquireUninterruptibly();
            }));
            thread.setDaemon(true);
            thread.start();
            threads.add(thread);
        }
        parked.await();
        long resident = kilobytes("VmRSS"), addresses = kilobytes("VmSize");
        release.release(count);
        for (var thread : threads) thread.join();
        // A thread gives up its stacks just after it has been joined.
        Thread.sleep(200);
        System.out.println((resident - before) + " " + (kilobytes("VmRSS") - before) + " " + addresses);
    }
}
