/** Prints its arguments, and the size of its heap to the nearest power of two. */
public class Heap {
    public static void main(String[] arguments) {
        long megabytes = Runtime.getRuntime().maxMemory() >> 20;
        System.out.println(Long.highestOneBit(megabytes + megabytes / 2) + " MB " + String.join("|", arguments));
    }
}
