import java.io.InputStream;
import java.lang.reflect.Member;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;

/** The Java side of the C library in native/. Its checks throw AssertionError; what it prints is compared. */
@SuppressWarnings("restricted")
public class Natives {
    static {
        System.loadLibrary("natives");
    }

    interface Named {
        default String name() {
            return "default";
        }
    }

    /** A field and a method of each type, static and not. */
    static class Base implements Named {
        boolean z; byte b; char c; short s; int i; long j; float f; double d; Object l;
        static boolean Z; static byte B; static char C; static short S; static int I; static long J;
        static float F; static double D; static Object L;
        String made = "by a constructor";

        Base() {}
        Base(int number, double fraction) { made = number + " " + fraction; }

        boolean z(boolean x) { return x; }
        byte b(byte x) { return x; }
        char c(char x) { return x; }
        short s(short x) { return x; }
        int i(int x) { return x; }
        long j(long x) { return x; }
        float f(float x) { return x; }
        double d(double x) { return x; }
        Object l(Object x) { return x; }
        void v(int x) { I += x; }

        static boolean Z(boolean x) { return x; }
        static byte B(byte x) { return x; }
        static char C(char x) { return x; }
        static short S(short x) { return x; }
        static int I(int x) { return x; }
        static long J(long x) { return x; }
        static float F(float x) { return x; }
        static double D(double x) { return x; }
        static Object L(Object x) { return x; }
        static void V(int x) { I += x; }
    }

    /** Its methods return zero, so that a virtual call shows. */
    static class Derived extends Base {
        @Override boolean z(boolean x) { return false; }
        @Override byte b(byte x) { return 0; }
        @Override char c(char x) { return 0; }
        @Override short s(short x) { return 0; }
        @Override int i(int x) { return 0; }
        @Override long j(long x) { return 0; }
        @Override float f(float x) { return 0; }
        @Override double d(double x) { return 0; }
        @Override Object l(Object x) { return null; }
        @Override void v(int x) {}
    }

    static class Defined {}

    static Object garbage;

    /** Moves objects. C calls it between taking a reference and using it. */
    static void collect() {
        for (int i = 0; i < 20; i++) garbage = new byte[1024];
    }

    static void fail(String message) {
        throw new IllegalStateException(message);
    }

    static String list(int a, float b, long c, double d, byte e, float f, short g, double h, char i, float j,
            boolean k, double l, Object m, float n, int o, double p, long q, float r, Object s, double t) {
        return Arrays.asList(a, b, c, d, e, f, g, h, (int) i, j, k, l, m, n, o, p, q, r, s, t).toString();
    }

    static String whereAmI() {
        Thread thread = Thread.currentThread();
        collect();
        return thread.getName() + " " + thread.isDaemon() + " " + thread.getThreadGroup().getName();
    }

    /** More arguments of each kind than there are registers, passed back to {@link #list}. */
    native String spill(int a, float b, long c, double d, byte e, float f, short g, double h, char i, float j,
            boolean k, double l, Object m, float n, int o, double p, long q, float r, Object s, double t);
    static native byte narrow(int wide);
    static native boolean narrow(long wide);
    static native float half_é(double whole);
    static native int registered();
    static native void unregister();
    static native void unbound();
    static native void members(Base base, Derived derived);
    static native void arrays();
    static native String strings(String text);
    static native void references();
    static native Class<?> classes(byte[] defined);
    static native Member reflect(Member member, boolean isField);
    static native void exceptions(int which);
    static synchronized native boolean monitors(Object lock);
    static native ByteBuffer buffers(ByteBuffer direct, ByteBuffer heap);
    static native void increment(int[] counts, int[] others);
    static native void hold(int[] array, ByteBuffer flags);
    static native String attach(boolean daemon);
    static native int churn(int count);
    static native int hoard(int count);
    static native void misuse(String how);

    static void show(Callable<?> work) {
        try {
            System.out.println(work.call());
        } catch (Throwable e) {
            System.out.println(e instanceof LinkageError ? e.getClass() : e);
        }
    }

    /** Updates arrays in critical regions while another thread makes the collector move them. */
    static void critical() throws InterruptedException {
        AtomicBoolean done = new AtomicBoolean();
        Thread allocator = new Thread(() -> {
            while (!done.get()) collect();
        });
        allocator.start();
        long total = 0;
        for (int round = 0; round < 40; round++) {
            int[] counts = new int[500], others = new int[500];
            increment(counts, others);
            for (int i = 0; i < counts.length; i++) total += counts[i] + others[i];
        }
        done.set(true);
        allocator.join();
        System.out.println(total);
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            if (args[0].equals("churn")) System.out.println(churn(5_000_000));
            else if (args[0].equals("hoard")) System.out.println(hoard(4_300_000));
            else misuse(args[0]);
            return;
        }
        System.out.println(new Natives().spill(-1, 2.5f, -3L << 40, 4.5, (byte) -5, 6.5f, (short) -7, 8.5, '\uff09',
                10.5f, true, 12.5, "thirteen", 14.5f, 15, 16.5, 17L, 18.5f, null, 20.5));
        System.out.println(Arrays.asList(narrow(0x1f0), narrow(0x100L), narrow(0x102L), half_é(5), registered()));
        members(new Base(), new Derived());
        arrays();
        System.out.println(strings("a\0é€\ud834\udd1e").chars().boxed().toList());
        references();
        try (InputStream in = Natives.class.getResourceAsStream("Natives$Defined.class")) {
            System.out.println(classes(in.readAllBytes()) == Defined.class);
        }
        for (Member member : new Member[] {Base.class.getDeclaredMethod("j", long.class), Base.class.getDeclaredConstructor()}) {
            System.out.println(reflect(member, false));
        }
        System.out.println(reflect(Base.class.getDeclaredField("d"), true));
        for (int which = 0; which < 15; which++) {
            int chosen = which;
            show(() -> {
                exceptions(chosen);
                return "nothing thrown";
            });
        }
        Object lock = new Object();
        System.out.println(monitors(lock) && !Thread.holdsLock(lock));
        ByteBuffer direct = ByteBuffer.allocateDirect(16), made = buffers(direct, ByteBuffer.allocate(1));
        System.out.println(Arrays.asList(made, direct.get(3), made.get(1)));
        critical();
        System.out.println(attach(false));
        System.out.println(attach(true));
        unregister();
        show(Natives::registered);
        show(() -> {
            unbound();
            return null;
        });
        show(() -> {
            System.loadLibrary("absent");
            return null;
        });
        System.out.println("done");
    }
}
