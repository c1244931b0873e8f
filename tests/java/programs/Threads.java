import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.LongStream;

/** Monitors, volatiles, thread states, interrupts and java.util.concurrent. */
public class Threads {
    record Link(int value, Link next) {}

    interface Blocking {
        void run() throws InterruptedException;
    }

    static final Object MONITOR = new Object();
    static int monitored, locked;
    static volatile boolean released;

    static void interrupt(Thread.State expected, Blocking blocking) throws InterruptedException {
        Thread thread = new Thread(() -> {
            try {
                blocking.run();
                System.out.println("returned, interrupted " + Thread.interrupted());
            } catch (InterruptedException e) {
                System.out.println(e + ", interrupted " + Thread.interrupted());
            }
        });
        System.out.print(thread.getState() + " ");
        thread.start();
        while (thread.getState() != expected) Thread.yield();
        thread.interrupt();
        thread.join();
        System.out.println(thread.getState() + " " + thread.isAlive());
    }

    static void share() throws Exception {
        ReentrantLock lock = new ReentrantLock();
        AtomicLong counter = new AtomicLong();
        AtomicReference<Link> stack = new AtomicReference<>();
        ConcurrentHashMap<String, Integer> counts = new ConcurrentHashMap<>();
        BlockingQueue<int[]> queue = new ArrayBlockingQueue<>(4);
        CyclicBarrier barrier = new CyclicBarrier(4);
        ExecutorService pool = Executors.newFixedThreadPool(4);
        List<Future<Integer>> results = new ArrayList<>();
        for (int worker = 0; worker < 4; worker++) {
            boolean produces = worker < 2;
            results.add(pool.submit(() -> {
                barrier.await();
                int taken = 0;
                for (int i = 0; i < 2000; i++) {
                    int value = i;
                    synchronized (MONITOR) {
                        monitored += new int[i % 16 + 1].length;
                    }
                    lock.lock();
                    locked++;
                    lock.unlock();
                    counter.addAndGet(i);
                    stack.updateAndGet(top -> new Link(value, top));
                    counts.merge("key" + i % 50, 1, Integer::sum);
                    if (produces) queue.put(new int[] {i}); else taken += queue.take()[0];
                }
                return taken;
            }));
        }
        long taken = 0, stacked = 0;
        for (Future<Integer> result : results) taken += result.get();
        pool.shutdown();
        for (Link link = stack.get(); link != null; link = link.next()) stacked += link.value();
        System.out.println(monitored + " " + locked + " " + counter + " " + stacked + " " + taken + " " + counts.get("key7"));
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread();
        System.out.println(main + " " + main.getThreadGroup().getParent().getName() + " " + main.getId());
        share();
        System.out.println(LongStream.range(0, 20000).parallel().boxed().mapToLong(x -> x * x).sum());
        System.out.println(CompletableFuture.supplyAsync(() -> 6).thenApplyAsync(x -> x * 7).get());

        interrupt(Thread.State.TIMED_WAITING, () -> Thread.sleep(Long.MAX_VALUE));
        interrupt(Thread.State.WAITING, () -> {
            synchronized (MONITOR) {
                MONITOR.wait();
            }
        });
        interrupt(Thread.State.WAITING, () -> {
            while (!Thread.currentThread().isInterrupted()) LockSupport.park();
        });

        Thread spinner = new Thread(() -> {
            long spins = 0;
            while (!released) spins++;
            synchronized (MONITOR) {
                System.out.println("spinner through " + (spins >= 0));
            }
        });
        synchronized (MONITOR) {
            spinner.start();
            System.gc();
            released = true;
            while (spinner.getState() != Thread.State.BLOCKED) Thread.yield();
            System.out.println("spinner blocked");
        }
        spinner.join();

        Thread failing = new Thread(() -> {
            throw new IllegalStateException("in a thread");
        }, "failing");
        failing.setUncaughtExceptionHandler((thread, e) -> System.out.println(thread.getName() + " " + e));
        failing.start();
        failing.join();

        Thread daemon = new Thread(() -> LockSupport.parkNanos(Long.MAX_VALUE));
        daemon.setDaemon(true);
        daemon.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        new Thread(() -> {
            while (main.isAlive()) Thread.yield();
            System.out.println("after main");
        }).start();
    }
}
