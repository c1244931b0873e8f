package gclab.workloads;

import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.LockSupport;

/**
 * Serves requests that arrive on a schedule, whether or not it is ready. Latency runs from the
 * scheduled arrival, so a pause counts against every request that queues up behind it.
 */
public final class Server extends Workload implements Workload.Part {
    /** One structure in so many replaces a stored session, but in every other phase all do. */
    private static final int KEEP_ONE_IN = 10;

    private CyclicBarrier ready;

    /** Serves every request whose number leaves the remainder {@code thread}. */
    @Override
    public long run(int thread) throws Exception {
        int threads = count("threads");
        int work = count("work");
        double meanGapNanos = 1e9 * threads / number("rate");
        Dice dice = new Dice(number("seed") * 1024 + thread);
        long phases = number("phases");
        Sessions sessions = Sessions.of(word("shape"), number("live") / threads, dice);
        ready.await();

        long sum = 0;
        long due = System.nanoTime();
        for (int request = thread; request < latencies.length; request += threads) {
            due += (long) (-meanGapNanos * Math.log((1 + dice.below(1 << 30)) / (double) (1 << 30)));
            for (long idle; (idle = due - System.nanoTime()) > 0; ) LockSupport.parkNanos(idle);
            boolean keepsAll = request * phases / latencies.length % 2 == 1;
            for (int step = 0; step < work; step++) sum += sessions.visit(dice.below(KEEP_ONE_IN) == 0 || keepsAll);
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
