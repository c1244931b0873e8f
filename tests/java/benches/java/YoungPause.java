/** Keeps the last few small graphs alive while it allocates more, for the log to time: SHAPE OBJECTS. */
public class YoungPause {
    public static void main(String[] args) {
        Object[] recent = new Object[16];
        for (int round = 0; round < 25 * recent.length; round++) {
            recent[round % recent.length] = Shapes.build(args[0], Integer.parseInt(args[1]) / recent.length);
        }
    }
}
