import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Prints what a critical array that is held for long does to a collection, and to a thread that wants another. */
public class HeldArrays {
    /** A thread that holds a critical array from its construction until it is released. */
    static final class Holder {
        final int[] array = new int[3];
        final ByteBuffer flags = ByteBuffer.allocateDirect(2);
        final Thread thread = new Thread(() -> Natives.hold(array, flags));

        Holder() throws InterruptedException {
            thread.start();
            while (flags.get(0) == 0) Thread.sleep(1);
            VarHandle.acquireFence();
        }

        /** C has written to what it was given by now. */
        boolean hasCopy() {
            return array[0] == 0;
        }

        /** Java writes an element too, which the release of a copy must leave alone. */
        String release() throws InterruptedException {
            array[2] = 3;
            VarHandle.releaseFence();
            flags.put(1, (byte) 1);
            thread.join();
            return Arrays.toString(array);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Holder first = new Holder();
        Thread collector = new Thread(System::gc);
        collector.start();
        boolean sawCopy = false;
        while (collector.isAlive() && !sawCopy) {
            Holder bystander = new Holder();
            sawCopy = bystander.hasCopy();
            String written = bystander.release();
            if (sawCopy) System.out.println("a bystander got a copy: " + written);
        }
        System.out.println(collector.isAlive() ? "the collection waits" : "the collection is over");
        System.out.println(first.hasCopy() + " " + first.release());
        collector.join();
    }
}
