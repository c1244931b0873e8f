import java.lang.ref.Cleaner;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.WeakHashMap;
import java.util.concurrent.Semaphore;

/** Soft, weak, final and phantom references, the string pool, and running out of memory. Needs a collector. */
public class References {
    static final Semaphore FINALIZED = new Semaphore(0);
    static volatile Phoenix risen;

    static final class Phoenix {
        final String payload = new String("payload");

        @Override
        @SuppressWarnings("deprecation")
        protected void finalize() {
            risen = this;
            FINALIZED.release();
        }
    }

    static void finalization() throws InterruptedException {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Phoenix phoenix = new Phoenix();
        WeakReference<Object> weak = new WeakReference<>(phoenix, queue);
        PhantomReference<Object> phantom = new PhantomReference<>(phoenix, queue);
        phoenix = null;
        System.gc();
        FINALIZED.acquire();
        System.out.println((queue.remove() == weak) + " " + weak.get() + " " + risen.payload + " " + phantom.refersTo(risen));
        risen = null;
        Reference<?> next;
        do System.gc(); while ((next = queue.remove(20)) == null);
        System.out.println((next == phantom) + " " + phantom.refersTo(null) + " " + risen);
    }

    static void exhaustion() {
        SoftReference<byte[]> soft = new SoftReference<>(new byte[1 << 20]);
        System.gc();
        System.out.println("soft kept " + (soft.get() != null));
        for (int round = 0; round < 2; round++) {
            List<long[]> hoard = new ArrayList<>();
            try {
                while (true) hoard.add(new long[200_000]);
            } catch (OutOfMemoryError e) {
                hoard = null;
                System.out.println(e + ", soft kept " + (soft.get() != null));
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        finalization();

        WeakHashMap<Object, String> map = new WeakHashMap<>();
        Object key = new Object();
        int hash = key.hashCode();
        map.put(key, "kept");
        for (int i = 0; i < 1000; i++) map.put(new Object(), "dropped");
        while (map.size() > 1) {
            System.gc();
            Thread.sleep(5);
        }
        System.out.println(map.get(key) + " " + (key.hashCode() == hash));

        Semaphore cleaned = new Semaphore(0);
        Cleaner.create().register(new Object(), cleaned::release);
        WeakReference<String> pooled = new WeakReference<>(("pooled" + args.length).intern());
        String held = ("held" + args.length).intern();
        System.gc();
        cleaned.acquire();
        System.out.println(pooled.get() + " " + (held == "held0"));

        exhaustion();
    }
}
