package gclab.workloads;

/** A workload whose threads each keep a share of the live data, and do a share of the allocation. */
abstract class Divided extends Workload implements Workload.Part {
    /** Does one thread's work, with both sizes in bytes, and returns its checksum. */
    abstract long work(Dice dice, long live, long allocate);

    @Override
    public final long run(int thread) {
        int threads = count("threads");
        return work(new Dice(number("seed") + 1024L * thread), number("live") / threads, number("allocate") / threads);
    }

    @Override
    final long iterate() throws InterruptedException {
        return onThreads(count("threads"), this);
    }
}
