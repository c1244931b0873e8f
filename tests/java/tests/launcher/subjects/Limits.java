import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Prints how deep it can recurse, or how many megabytes of direct buffers it can hold. */
public class Limits {
    static int depth;

    static void recurse() {
        depth++;
        recurse();
    }

    public static void main(String[] args) {
        List<ByteBuffer> buffers = new ArrayList<>();
        try {
            if (args[0].equals("depth")) recurse();
            while (true) buffers.add(ByteBuffer.allocateDirect(1 << 20));
        } catch (StackOverflowError e) {
            System.out.println(depth);
        } catch (OutOfMemoryError e) {
            System.out.println(buffers.size());
        }
    }
}
