import java.io.InputStream;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Builds one large set of roots, and makes garbage beside it for some seconds. */
public class RootSets {
    static volatile Object sink;

    /** The class that each loader defines. */
    public static class Guest {}

    static final class Host extends ClassLoader {
        Class<?> define(byte[] file) {
            return defineClass(null, file, 0, file.length);
        }
    }

    static void daemon(long stackBytes, Runnable body) {
        Thread thread = new Thread(null, body, "holder", stackBytes);
        thread.setDaemon(true);
        thread.start();
    }

    static int sleepAtDepth(int depth, CountDownLatch arrived) {
        Object held = new int[] {depth};
        if (depth > 0) return sleepAtDepth(depth - 1, arrived) + held.hashCode();
        arrived.countDown();
        while (true) LockSupport.park(held);
    }

    static Object sleepers(int count, int depth) throws InterruptedException {
        CountDownLatch arrived = new CountDownLatch(count);
        for (int i = 0; i < count; i++) daemon(depth * 400L, () -> sleepAtDepth(depth, arrived));
        arrived.await();
        return arrived;
    }

    static Object[] each(int count, java.util.function.IntFunction<Object> make) {
        Object[] objects = new Object[count];
        Arrays.setAll(objects, make);
        return objects;
    }

    static Object weakReferences() {
        Object[] referents = each(1_000_000, i -> new Object());
        return new Object[] {each(referents.length, i -> new WeakReference<>(referents[i])), referents};
    }

    static Object loaders() throws Exception {
        try (InputStream stream = RootSets.class.getResourceAsStream("RootSets$Guest.class")) {
            byte[] file = stream.readAllBytes();
            return each(10_000, i -> new Host().define(file));
        }
    }

    static Object clearer() {
        daemon(0, () -> {
            while (true) Arrays.fill(new byte[1 << 30], (byte) 1);
        });
        return null;
    }

    public static void main(String[] args) throws Exception {
        Object roots = switch (args[0]) {
            case "stacks" -> sleepers(4, 200_000);
            case "threads" -> sleepers(1000, 1);
            case "weak" -> weakReferences();
            case "interned" -> each(1_000_000, i -> ("key-" + i * 7919L).intern());
            case "loaders" -> loaders();
            case "arrays" -> clearer();
            default -> null;
        };
        // One processor is left for the collector, or for the thread that clears arrays.
        for (long end = System.nanoTime() + 3_000_000_000L; System.nanoTime() < end; ) {
            for (int i = 0; i < 100; i++) sink = new byte[1000];
            LockSupport.parkNanos(50_000);
        }
        Reference.reachabilityFence(roots);
    }
}
