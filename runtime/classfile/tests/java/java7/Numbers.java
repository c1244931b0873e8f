package java7;

/** Arithmetic, conversions, arrays, switches and every shuffle of the stack. */
public class Numbers {
    static final int SMALL = 100_000;
    static final long BIG = 1L << 40;
    static final float HALF = 0.5f;
    static final double THIRD = 1.0 / 3;
    static final String TEXT = "nul \0, é, 😀 and a lone \ud800";

    private volatile long total;
    protected transient int count;

    static double mix(int i, long l, float f, double d) {
        long shifted = (l << i) ^ (l >>> 3) | (i >> 1) & ~i;
        float scaled = -f * i / l % HALF;
        return shifted > l || scaled < f || d >= scaled ? (byte) i + (char) l + (short) f : (int) d - (long) f + d;
    }

    long shuffles(long[] longs, int[] ints, int i) {
        long first = longs[i]++;
        int second = ints[i] = count++;
        return total += first + second + (longs[0] = i);
    }

    static Object arrays(int n) {
        boolean[] flags = {true};
        byte[] bytes = {1};
        char[] chars = {'c'};
        short[] shorts = {300};
        float[] floats = {2f};
        double[][][] cube = new double[n][2][];
        cube[0][1] = new double[] {bytes[0] + chars[0] + shorts[0] + floats[0]};
        Object[] either = flags[0] ? cube : new String[n][];
        Cloneable copyable = n > 3 ? bytes : either;
        return n > either.length ? copyable : cube.clone()[0][0][0];
    }

    static int switches(int key, String name) {
        for (int i = 0; i < key; i += 1000) {
            switch (key) {
                case 1: key++; break;
                case 2: continue;
                case 4: return SMALL;
                default: key--;
            }
        }
        switch (name) {
            case "a": return -1;
            case TEXT: return 2;
            default: return 0;
        }
    }
}
