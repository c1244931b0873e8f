import java.lang.ref.SoftReference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** An object becomes finalizable when the constructor of Object returns, and not before. Needs a collector. */
public class FinalizableObjects {
    static final int ROUNDS = 20_000;
    static final AtomicInteger UNBORN = new AtomicInteger();
    static final CountDownLatch BORN = new CountDownLatch(5);

    static class Base {
        Base(int early, int late) {
            System.identityHashCode(1 / late);
        }

        Base(int early) {
            this(1 / early, 1);
        }
    }

    @SuppressWarnings("deprecation")
    static class Born extends Base {
        Born(int late) {
            super(1, late);
        }

        @Override
        protected void finalize() {
            BORN.countDown();
        }
    }

    @SuppressWarnings("deprecation")
    static class Unborn extends Base {
        Unborn() {
            super(0);
        }

        @Override
        protected void finalize() {
            UNBORN.incrementAndGet();
        }
    }

    @SuppressWarnings("deprecation")
    static class Soft extends SoftReference<Object> {
        Soft() {
            super(null);
        }

        @Override
        protected void finalize() {
            BORN.countDown();
        }
    }

    static void attempt(Runnable construction) {
        try {
            construction.run();
        } catch (ArithmeticException e) {
            System.out.println("the constructor failed");
        }
    }

    public static void main(String[] args) throws Exception {
        // The shared constructor gets hot before it meets a finalizer.
        for (int i = 0; i < ROUNDS; i++) {
            new Base(1, 1);
        }
        attempt(Unborn::new);
        attempt(() -> new Born(1));
        attempt(() -> new Born(0));
        attempt(() -> java.util.stream.Stream.of(1).map(Born::new).forEach(Object::hashCode));
        attempt(Soft::new);
        Born.class.getDeclaredConstructor(int.class).newInstance(1);
        while (BORN.getCount() > 0) {
            System.gc();
            System.runFinalization();
        }
        System.out.println(UNBORN + " finalized without being constructed");
    }
}
