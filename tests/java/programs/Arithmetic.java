import java.util.Arrays;

/** Every numeric bytecode, on operands at the edges of their types, both variable and constant. */
public class Arithmetic {
    static final int[] INTS = {0, 1, -1, 2, 7, -7, 31, 32, 33, 255, 65535, 65536, Integer.MAX_VALUE, Integer.MIN_VALUE};
    static final long[] LONGS = {0, 1, -1, 63, 64, 65, 1L << 31, 1L << 32, -(1L << 40) - 3, Long.MAX_VALUE, Long.MIN_VALUE};
    static final double[] DOUBLES = {
        0.0, -0.0, 1.0, -1.5, 0.1, 2.5, 1e10, -1e19, 3e38, 1e300, Double.MIN_VALUE, Double.NaN,
        Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
    };
    static long hash;

    static void mix(long... values) {
        for (long value : values) hash = hash * 1000003 + value;
    }

    static void mixReals(double... values) {
        for (double value : values) mix(Double.doubleToLongBits(value));
    }

    static void mixTruths(boolean... values) {
        mix(Arrays.hashCode(values));
    }

    static void report(String what) {
        System.out.println(what + " " + hash);
        hash = 0;
    }

    static void ints(int a, int b) {
        mix(a + b, a - b, a * b, a << b, a >> b, a >>> b, a & b, a | b, a ^ b, -a, (byte) a, (char) a, (short) a);
        mix(a + 5, a - 5, a - Integer.MIN_VALUE, 5 - a, a * -3, a << 33, a >> 35, a >>> -1, a & -16, a | 9, a ^ -1);
        mix(a / 7, a % 7, a / -1, a % -1, a / 8, a % 8, a / Integer.MIN_VALUE);
        if (b != 0) mix(a / b, a % b);
        mixTruths(a == b, a != b, a < b, a <= b, a > b, a >= b, a == 0, a != 0, a < 0, a <= 0, a > 0, a >= 0);
        mixTruths(a == -7, a != -7, a < -7, a <= -7, a > -7, a >= -7, 7 < a, 7 >= a);
        mixReals((float) a, a);
        int c = a;
        mix(c++ + c++, c += 1000, c-- - --c, c += -32768, c += 100000);
    }

    static void longs(long a, long b) {
        int s = (int) b;
        mix(a + b, a - b, a * b, a << s, a >> s, a >>> s, a & b, a | b, a ^ b, -a, (int) a, Long.compare(a, b));
        mix(a + 1, a - 1, a - Long.MIN_VALUE, a * 3, a << 65, a >> -1, a >>> 33, a & 0xffffffffL, a | -256, a ^ 1);
        mix(a / 7, a % 7, a / -1, a % -1);
        if (b != 0) mix(a / b, a % b);
        mixTruths(a == b, a != b, a < b, a <= b, a > b, a >= b, a > 0, 0 >= a);
        mixReals((float) a, (double) a);
    }

    static void reals(double a, double b) {
        float x = (float) a, y = (float) b;
        mixReals(a + b, a - b, a * b, a / b, a % b, -a, x + y, x - y, x * y, x / y, x % y, -x, Math.sqrt(a));
        mixReals(Math.min(a, b), Math.max(x, y), Math.abs(a), Math.floor(a), Math.rint(a), StrictMath.sin(a), StrictMath.pow(a, b));
        mix((int) a, (long) a, (int) x, (long) x, Math.round(a), Float.floatToIntBits(x));
        mixTruths(a == b, a != b, a < b, a <= b, a > b, a >= b, x == y, x != y, x < y, x <= y, x > y, x >= y, !(a < b));
    }

    static int dense(int key) {
        switch (key) {
            case -1: return 10;
            case 0: case 1: return 11;
            case 2: key += 40; return key;
            case 4: return 14;
            default: return -key;
        }
    }

    static int sparse(int key) {
        return switch (key) {
            case Integer.MIN_VALUE -> 1;
            case -7 -> 2;
            case 255 -> 3;
            case 65536 -> 4;
            case Integer.MAX_VALUE -> 5;
            default -> 6;
        };
    }

    public static void main(String[] args) {
        for (int a : INTS) for (int b : INTS) ints(a, b);
        report("int");
        for (long a : LONGS) for (long b : LONGS) longs(a, b);
        report("long");
        for (double a : DOUBLES) for (double b : DOUBLES) reals(a, b);
        report("real");
        for (int key : INTS) mix(dense(key), sparse(key));
        report("switch");
        System.out.println(Math.pow(1, Double.NaN) + " " + Math.pow(-1, Double.POSITIVE_INFINITY) + " " + Math.pow(2, 10));
        System.out.println(Math.abs(Math.tan(0x1.604759040fb6fp68) / 0x1.d574bc1f9e903p50 - 1) < 0x1p-51);
        System.out.println(Math.abs(Math.sin(0x1.81ae0dffa3b33p959) / -0x1.24245af4cd995p-52 - 1) < 0x1p-51);
    }
}
