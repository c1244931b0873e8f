import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Prints the milliseconds that one kind of work takes: KERNEL ROUNDS. */
public class Kernels {
    interface Shape {
        double area();
    }

    static long sink;

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static void sieve(int limit) {
        boolean[] composite = new boolean[limit];
        for (int i = 2; i < limit; i++) {
            if (composite[i]) continue;
            sink++;
            for (long j = (long) i * i; j < limit; j += i) composite[(int) j] = true;
        }
    }

    static void multiply(int n) {
        double[][] a = new double[n][n], c = new double[n][n];
        for (double[] row : a) Arrays.fill(row, 1.5);
        for (int i = 0; i < n; i++) for (int k = 0; k < n; k++) for (int j = 0; j < n; j++) c[i][j] += a[i][k] * a[k][j];
        sink += (long) c[1][1];
    }

    static void count(Map<Integer, Integer> counts, int rounds) {
        for (int i = 0; i < rounds; i++) counts.merge(i * 7919 % 10007, 1, Integer::sum);
    }

    static void run(String kernel) {
        switch (kernel) {
            case "calls": sink += fibonacci(33); break;
            case "arrays": sieve(10_000_000); break;
            case "floats": multiply(250); break;
            case "allocation": for (int i = 0; i < 40; i++) Shapes.sink = Shapes.tree(50_000); break;
            case "map": count(new HashMap<>(), 500_000); break;
            case "concurrent": count(new ConcurrentHashMap<>(), 300_000); break;
            case "interfaces":
                Shape[] shapes = {() -> 1, () -> 2, () -> 3};
                for (int i = 0; i < 3_000_000; i++) sink += (long) shapes[i % 3].area();
                break;
            case "strings":
                for (int i = 0; i < 100_000; i++) sink += ("item " + i + ':' + i * 3L).toUpperCase().indexOf(':');
                break;
            case "sorting":
                List<Long> numbers = new ArrayList<>();
                new Random(1).longs(100_000).forEach(numbers::add);
                numbers.sort(Comparator.naturalOrder());
                break;
            case "streams": sink += IntStream.range(0, 500_000).boxed().filter(x -> x % 3 == 0).mapToLong(x -> x * 2L).sum(); break;
            case "exceptions":
                for (int i = 0; i < 100_000; i++) {
                    try {
                        sink += Integer.parseInt("x");
                    } catch (NumberFormatException e) {
                        sink++;
                    }
                }
                break;
            default: throw new IllegalArgumentException("no kernel is called " + kernel);
        }
    }

    public static void main(String[] args) {
        long start = System.nanoTime();
        for (int round = Integer.parseInt(args[1]); round > 0; round--) run(args[0]);
        System.out.println((System.nanoTime() - start) / 1e6);
    }
}
