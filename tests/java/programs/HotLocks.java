import java.util.ArrayList;
import java.util.List;

/** Compiled code takes locks as they go from biased to lightweight to contended, and are hashed. */
public class HotLocks {
    static final class Counter {
        long count;

        synchronized void add(int depth) {
            count++;
            if (depth > 0) add(depth - 1);
        }

        synchronized void fail(int i) {
            count++;
            if (i % 1000 == 999) throw new IllegalStateException();
        }
    }

    static final Counter[] COUNTERS = new Counter[64];

    static String work(int rounds) {
        int failures = 0, changedHashes = 0;
        for (int i = 0; i < rounds; i++) {
            Counter counter = COUNTERS[i * 7 % COUNTERS.length];
            counter.add(i & 3);
            try {
                counter.fail(i);
            } catch (IllegalStateException e) {
                failures++;
            }
            if (i % 4096 == 4095) {
                int hash;
                synchronized (counter) {
                    hash = counter.hashCode();
                    counter.notifyAll();
                }
                changedHashes += hash == counter.hashCode() ? 0 : 1;
            }
        }
        int held = 0;
        for (Counter counter : COUNTERS) held += Thread.holdsLock(counter) ? 1 : 0;
        return failures + " failures, " + changedHashes + " changed hashes, " + held + " held";
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < COUNTERS.length; i++) COUNTERS[i] = new Counter();
        System.out.println(work(40_000));
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 4; i++) threads.add(new Thread(() -> System.out.println(work(40_000))));
        threads.forEach(Thread::start);
        for (Thread thread : threads) thread.join();
        System.out.println(work(40_000));
        long total = 0;
        for (Counter counter : COUNTERS) total += counter.count;
        System.out.println(total);
    }
}
