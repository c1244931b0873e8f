package gclab.workloads;

import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.LockSupport;

/**
 * Serves requests that arrive on a schedule, whether or not it is ready. Latency runs from the
 * scheduled arrival, so a pause counts against every request that queues up behind it.
 */
public final class Server extends Workload implements Workload.Part {
    private static final int PARTS = 4;
    private static final int PART_WORDS = 28;
    private static final int SESSION_BYTES = PARTS * (8 * PART_WORDS + 20) + 20;
    /** One structure in so many replaces a stored session. */
    private static final int KEEP_ONE_IN = 10;

    private CyclicBarrier ready;

    private static long[][] session(int id) {
        long[][] parts = new long[PARTS][];
        for (int i = 0; i < PARTS; i++) parts[i] = stamped(PART_WORDS, id);
        return parts;
    }

    private static int checked(long[][] session, int id) {
        for (long[] part : session) checked(part, id);
        return id;
    }

    /** Serves every request whose number leaves the remainder {@code thread}. */
    @Override
    public long run(int thread) throws Exception {
        int threads = count("threads");
        int work = count("work");
        double meanGapNanos = 1e9 * threads / number("rate");
        Dice dice = new Dice(number("seed") * 1024 + thread);
        long[][][] sessions = new long[itemsIn(number("live"), SESSION_BYTES * threads)][][];
        for (int id = 0; id < sessions.length; id++) sessions[id] = session(id);
        ready.await();

        long sum = 0;
        long due = System.nanoTime();
        for (int request = thread; request < latencies.length; request += threads) {
            due += (long) (-meanGapNanos * Math.log((1 + dice.below(1 << 30)) / (double) (1 << 30)));
            for (long idle; (idle = due - System.nanoTime()) > 0; ) LockSupport.parkNanos(idle);
            for (int step = 0; step < work; step++) {
                int id = dice.below(sessions.length);
                long[][] fresh = session(checked(sessions[id], id));
                if (dice.below(KEEP_ONE_IN) == 0) sessions[id] = fresh;
                sum += id;
            }
            latencies[request] = System.nanoTime() - due;
        }
        return sum;
    }

    @Override
    long iterate() throws InterruptedException {
        latencies = new long[count("requests")];
        ready = new CyclicBarrier(count("threads"));
        return onThreads(count("threads"), this);
    }

    public static void main(String[] arguments) throws Exception {
        new Server().start(arguments);
    }
}
