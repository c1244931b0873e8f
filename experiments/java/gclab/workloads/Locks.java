package gclab.workloads;

import java.util.concurrent.CyclicBarrier;

/** Four ways to use {@code synchronized}, each of which favours a different lock state. */
public final class Locks extends Workload implements Workload.Part {
    /** How often each owner locks an object before handing it on. */
    private static final int USES_PER_OWNER = 4;

    private static final class Counter {
        long count;

        synchronized long next() {
            return count++;
        }
    }

    /** A bounded queue of numbered items. */
    private static final class Queue {
        final long[][] ring;
        long put;
        long taken;

        Queue(int capacity) {
            ring = new long[capacity][];
        }

        synchronized void put() throws InterruptedException {
            while (put - taken == ring.length) wait();
            ring[(int) (put % ring.length)] = stamped(1, put++);
            notifyAll();
        }

        synchronized void take() throws InterruptedException {
            while (put == taken) wait();
            checked(ring[(int) (taken % ring.length)], taken++);
            notifyAll();
        }
    }

    private int threads;
    private long operations;
    private int locks;
    private Counter[] shared;
    private Queue queue;
    private Counter[][] handedOn;
    private CyclicBarrier barrier;

    private static Counter[] newBatch(int size) {
        Counter[] batch = new Counter[size];
        for (int i = 0; i < size; i++) batch[i] = new Counter();
        return batch;
    }

    private static long use(Counter[] batch, long before, long rounds) {
        for (long expected = before; expected < before + rounds; expected++) {
            for (Counter counter : batch) {
                if (counter.next() != expected) throw new IllegalStateException("an update under a lock has been lost");
            }
        }
        return rounds * batch.length;
    }

    /** How many rounds make up the operations, if each thread locks a batch {@code uses} times in one. */
    private long rounds(int uses) {
        return 1 + (operations - 1) / ((long) threads * locks * uses);
    }

    private long handOff(int thread) throws Exception {
        long done = 0;
        for (long left = rounds(2 * USES_PER_OWNER); left > 0; left--) {
            handedOn[thread] = newBatch(locks);
            done += use(handedOn[thread], 0, USES_PER_OWNER);
            barrier.await();
            done += use(handedOn[(thread + 1) % threads], USES_PER_OWNER, USES_PER_OWNER);
            barrier.await();
        }
        return done;
    }

    private long contend(int thread) throws Exception {
        long share = (operations + thread) / threads;
        int turn = thread % shared.length;
        for (long left = share; left > 0; left--) {
            shared[turn].next();
            if (++turn == shared.length) turn = 0;
        }
        barrier.await();
        long total = 0;
        for (Counter counter : shared) total += counter.count;
        check(total == operations, "an update under a lock has been lost");
        return share;
    }

    private long produceOrConsume(int thread) throws InterruptedException {
        long share = (operations / 2 + thread / 2) / (threads / 2);
        for (long left = share; left > 0; left--) {
            if (thread % 2 == 0) queue.put();
            else queue.take();
        }
        return share;
    }

    @Override
    public long run(int thread) throws Exception {
        switch (word("pattern")) {
            case "owner": return use(newBatch(locks), 0, rounds(1));
            case "handoff": return handOff(thread);
            case "contention": return contend(thread);
            case "queue": return produceOrConsume(thread);
            default: throw new IllegalArgumentException("unknown pattern " + word("pattern"));
        }
    }

    @Override
    long iterate() throws InterruptedException {
        threads = count("threads");
        if (word("pattern").equals("queue")) threads += threads % 2;
        operations = number("operations");
        locks = count("locks");
        shared = newBatch(count("shared"));
        queue = new Queue(locks);
        handedOn = new Counter[threads][];
        barrier = new CyclicBarrier(threads);
        return onThreads(threads, this);
    }

    public static void main(String[] arguments) throws Exception {
        new Locks().start(arguments);
    }
}
