import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.Deflater;

/**
 * One thread compresses a large array in single calls, which hold it critical, and one makes garbage. Prints the longest
 * that a third, which only sleeps a millisecond at a time, was held up.
 */
public class CriticalBystander {
    static volatile Object sink;
    static volatile boolean done;
    static long longestGap;

    public static void main(String[] args) throws InterruptedException {
        byte[] input = new byte[16 << 20];
        byte[] output = new byte[input.length];
        Random random = new Random(1);
        for (int i = 0; i < input.length; i++) input[i] = (byte) ('a' + random.nextInt(16));
        Thread bystander = new Thread(() -> {
            for (long last = System.nanoTime(); !done; ) {
                LockSupport.parkNanos(1_000_000);
                long now = System.nanoTime();
                longestGap = Math.max(longestGap, now - last);
                last = now;
            }
        });
        Thread allocator = new Thread(() -> {
            while (!done) sink = new byte[1000];
        });
        bystander.start();
        allocator.start();
        for (int round = 0; round < 2; round++) {
            Deflater deflater = new Deflater();
            deflater.setInput(input);
            deflater.finish();
            deflater.deflate(output);
            deflater.end();
        }
        done = true;
        bystander.join();
        allocator.join();
        System.out.println(longestGap / 1e6);
    }
}
