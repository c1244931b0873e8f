import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;

/**
 * Prints the median milliseconds of a collection that goes through 32 M elements, of which one in 4096 is not null:
 * `full`, `cycle`, `copy` or `cards`.
 */
public class SparseArrays {
    static final int ELEMENTS = 32 << 20;
    static Object[][] arrays;
    static Object garbage;

    static void build(int length) {
        arrays = null;
        System.gc();
        arrays = new Object[ELEMENTS / length][length];
    }

    /** New elements make the next collection update every array. */
    static void scatter() {
        for (Object[] array : arrays) {
            for (int i = 0; i < array.length; i += 4096) {
                garbage = new Object();
                array[i] = new Object();
            }
        }
    }

    static double explicitCollection() {
        long start = System.nanoTime();
        System.gc();
        return (System.nanoTime() - start) / 1e6;
    }

    static long collections() {
        long count = 0;
        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) count += bean.getCollectionCount();
        return count;
    }

    /** Allocates until there has been a collection, and returns the time of the allocation that waited for it. */
    static double youngCollection() {
        for (long before = collections(); ; ) {
            long start = System.nanoTime();
            garbage = new byte[100_000];
            boolean hasCollected = collections() != before;
            if (hasCollected) return (System.nanoTime() - start) / 1e6;
        }
    }

    static double measure(String kind) {
        switch (kind) {
            case "copy":
                // The arrays are young, and too small to be humongous.
                build(32 << 10);
                scatter();
                return youngCollection();
            case "cards":
                // Storing nulls dirties every card of the old arrays.
                Object[] nulls = new Object[arrays[0].length];
                for (Object[] array : arrays) System.arraycopy(nulls, 0, array, 0, nulls.length);
                scatter();
                return youngCollection();
            default:
                scatter();
                return explicitCollection();
        }
    }

    public static void main(String[] args) {
        build(4 << 20);
        System.gc();
        double[] times = new double[5];
        for (int round = 0; round < times.length; round++) times[round] = measure(args[0]);
        Arrays.sort(times);
        System.out.println(times[times.length / 2]);
    }
}
