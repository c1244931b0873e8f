import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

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

    /** Its sections are too brief for a safepoint, but leave compiled code now and then. */
    static final class Tally {
        final int[] counts = new int[2];
        int rare;

        synchronized void add(int i) {
            if (i % 5000 == 4999) rare += Thread.holdsLock(this) ? 1 : 1_000_000;
            if (i % 2 == 0) counts[0]++;
            else counts[i % 3001 == 3000 ? 2 : 1]++;
        }
    }

    static final Tally SHARED = new Tally();

    static String tally(Tally tally, int rounds) {
        int failures = 0;
        for (int i = 0; i < rounds; i++) {
            try {
                tally.add(i);
            } catch (ArrayIndexOutOfBoundsException e) {
                failures++;
            }
        }
        return failures + " out of bounds, held " + Thread.holdsLock(tally);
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
        return failures + " failures, " + changedHashes + " changed hashes, " + held + " held; "
            + tally(new Tally(), rounds) + "; " + tally(SHARED, rounds);
    }

    static final class Turn {
        volatile boolean taken;
    }

    static void holding(Turn turn, Runnable work) {
        synchronized (turn) {
            work.run();
        }
    }

    /** A bias that compiled code has relied on lapses, and must not be relied on again. */
    static boolean excludesAfterBulkRebias() throws InterruptedException {
        Turn[] turns = new Turn[25];
        for (int i = 0; i < turns.length; i++) holding(turns[i] = new Turn(), () -> {});
        Turn kept = new Turn();
        int[] step = new int[1];
        AtomicInteger stage = new AtomicInteger();
        Thread rival = new Thread(() -> {
            while (stage.get() < 1) Thread.yield();
            for (Turn turn : turns) synchronized (turn) { turn.taken = true; }
            stage.set(2);
            while (stage.get() < 3) Thread.yield();
            synchronized (kept) { kept.taken = true; }
        });
        rival.start();
        boolean[] excluded = new boolean[1];
        Runnable work = () -> {
            if (step[0] == 0) return;
            stage.set(3);
            while (rival.getState() == Thread.State.RUNNABLE) Thread.yield();
            excluded[0] = !kept.taken;
        };
        for (int i = 0; i < 200_000; i++) holding(kept, work);
        stage.set(step[0] = 1);
        while (stage.get() < 2) Thread.yield();
        holding(kept, work);
        rival.join();
        return excluded[0];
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
        System.out.println(total + " " + SHARED.counts[0] + " " + SHARED.counts[1] + " " + SHARED.rare);
        System.out.println(excludesAfterBulkRebias());
    }
}
