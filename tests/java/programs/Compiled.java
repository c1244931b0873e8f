import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.function.IntFunction;

/** Code that gets hot on one path, and then takes another. */
public class Compiled {
    static final int ROUNDS = 30_000;
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle CURRENT = SITE.dynamicInvoker();
    static final MethodHandle TWICE;
    static final VarHandle COUNT;

    static {
        try {
            MethodHandle sum = MethodHandles.lookup().findStatic(Long.class, "sum", MethodType.methodType(long.class, long.class, long.class));
            TWICE = MethodHandles.permuteArguments(sum, MethodType.methodType(long.class, long.class), 0, 0);
            COUNT = MethodHandles.lookup().findVarHandle(Cell.class, "count", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static final class Cell {
        int count;
        byte small;
        Cell inner;
    }

    static Cell escaped;

    static int rarelyEscapes(int i) {
        Cell outer = new Cell();
        outer.inner = new Cell();
        outer.inner.count = i;
        synchronized (outer) {
            outer.small += (byte) i;
            if (i == ROUNDS - 1) {
                escaped = outer;
                System.out.println("locked " + Thread.holdsLock(outer) + " " + outer.small + " " + outer.inner.count);
            }
        }
        return outer.inner.count + outer.small;
    }

    static int inner(int[] values, int index) {
        return values[index];
    }

    static int outer(int[] values, int index) {
        return inner(values, index) + 1;
    }

    static int depth(int n) {
        return n == 0 ? 0 : depth(n - 1) + 1;
    }

    static int sum(int[] values, int from) {
        int total = 0;
        for (int i = from; i < values.length; i++) total += values[i];
        return total;
    }

    static int bulk(int i) {
        char[] letters = new char[i % 40];
        Arrays.fill(letters, (char) ('a' + i % 200));
        double[] reals = new double[8];
        try {
            Arrays.fill(reals, i % 11 - 1, i % 10, 0.5);
        } catch (IllegalArgumentException | ArrayIndexOutOfBoundsException e) {
            reals[0] = e.getMessage().length();
        }
        String text = new String(letters) + 'b';
        text.getChars(1, letters.length + 1, letters, 0);
        return Arrays.hashCode(letters) + Arrays.hashCode(reals) + text.indexOf('b' + i % 2 * 256, i % 50) + (text.equals("bb") ? 1 : 0)
            + text.getBytes(java.nio.charset.StandardCharsets.UTF_8).length + (text + '\u4e16').substring(0, i % 40).hashCode();
    }

    public static void main(String[] args) throws Throwable {
        long total = 0;
        int[] values = {1, 2, 3};
        Cell shared = new Cell();
        IntFunction<?>[] makers = {i -> "s", i -> i, i -> new int[i & 3], i -> (long) i, i -> new String[0], i -> 'c'};
        for (int i = 0; i < ROUNDS; i++) {
            total += rarelyEscapes(i) + outer(values, i % 3) + depth(3) + sum(values, i & 1);
            total += (long) TWICE.invokeExact((long) i) + (int) CURRENT.invokeExact() + (int) COUNT.getAndAdd(shared, 2);
            if (i == ROUNDS / 2) SITE.setTarget(MethodHandles.constant(int.class, 1000));
            Object made = makers[i % (1 + i * makers.length / ROUNDS)].apply(i);
            total += made.getClass().getName().length() + (made instanceof Comparable ? 1 : 0) + (made instanceof Object[] ? 2 : 0);
            total += new int[2][i & 3][1].length + bulk(i);
        }
        System.out.println(total + " " + Thread.holdsLock(escaped));
        try {
            outer(values, 3);
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println(e.getMessage() + Arrays.toString(e.getStackTrace()));
        }
        try {
            sum(values, -1);
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println(e.getMessage());
        }
        try {
            depth(-1);
        } catch (StackOverflowError e) {
            System.out.println(e.getStackTrace().length + " " + e.getStackTrace()[9] + " " + depth(5000));
        }
    }
}
