import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** What came with Java 21, some of it as a preview. With an argument, it uses the foreign linker. */
public class Features {
    static final ScopedValue<String> USER = ScopedValue.newInstance();

    record Point(int x, int y) {}

    int finished;

    static String describe(Object object) {
        return switch (object) {
            case Point(int x, int y) when x == y -> "diagonal " + x;
            case Point point -> point.toString();
            default -> "other";
        };
    }

    void virtualThreads() throws InterruptedException {
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int task = 0; task < 1000; task++) {
                executor.submit(() -> {
                    Thread.sleep(20);
                    synchronized (this) {
                        return ++finished;
                    }
                });
            }
        }
        Thread parked = Thread.ofVirtual().name("parked").start(() -> {
            while (!Thread.interrupted()) LockSupport.park();
        });
        while (parked.getState() != Thread.State.WAITING) Thread.yield();
        System.out.println(finished + " " + parked.isVirtual() + " " + Thread.getAllStackTraces().containsKey(parked));
        parked.interrupt();
        parked.join();
    }

    static void overflow() {
        ScopedValue.where(USER, "deep").run(() -> {
            USER.get();
            overflow();
        });
    }

    static void scopedValues() {
        ScopedValue.where(USER, "outer").run(() -> {
            ScopedValue.where(USER, "inner").run(() -> System.out.println(USER.get()));
            try {
                overflow();
            } catch (StackOverflowError e) {
                System.out.println(USER.get());
            }
        });
        System.out.println(USER.isBound());
    }

    static void segments() {
        MemorySegment segment;
        try (Arena arena = Arena.ofShared()) {
            segment = arena.allocate(16);
            segment.set(ValueLayout.JAVA_BYTE, 8, (byte) 7);
            System.out.println("segment " + segment.get(ValueLayout.JAVA_BYTE, 8));
        }
        try {
            segment.get(ValueLayout.JAVA_BYTE, 8);
        } catch (IllegalStateException e) {
            System.out.println(e.getMessage());
        }
    }

    void main(String[] args) throws InterruptedException {
        if (args.length > 0) Linker.nativeLinker();
        System.out.println(describe(new Point(2, 2)) + ", " + describe(new Point(1, 2)));
        virtualThreads();
        scopedValues();
        segments();
    }
}
