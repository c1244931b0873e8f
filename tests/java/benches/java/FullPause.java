import java.util.Arrays;

/** Prints the median milliseconds of System.gc() over a freshly built graph: SHAPE OBJECTS. */
public class FullPause {
    static Object live;

    public static void main(String[] args) {
        double[] times = new double[3];
        for (int round = 0; round < times.length; round++) {
            live = null;
            live = Shapes.build(args[0], Integer.parseInt(args[1]));
            long start = System.nanoTime();
            System.gc();
            times[round] = (System.nanoTime() - start) / 1e6;
        }
        Arrays.sort(times);
        System.out.println(times[times.length / 2]);
    }
}
