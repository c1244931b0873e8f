import java.util.Arrays;

/** Expressions that keep operands on the stack while locals change, objects move and branches merge. */
public class Operands {
    static final class Box {
        int small;
        long large;
        byte tiny;
        char letter;
        short half;
        boolean truth;
        float single;
        double real;
        Object link;
        volatile long shared;
        static long total;
        static volatile String last;
    }

    static String garbage(String kept) {
        return new int[700].length > 0 ? kept : null;
    }

    static String join(Object a, long b, Object c, double d, Object e) {
        a = garbage("<" + a + ">");
        return a + " " + b + " " + c + " " + d + " " + e;
    }

    static int twice(int x) {
        return x + (x = x * 2) + (x = x * 2) + x++ + x;
    }

    static String slots(int rounds) {
        String all = "";
        for (int i = 0; i < rounds; i++) {
            if (i % 2 == 0) {
                long number = 0x7fff_ffff_0000L + i;
                all = garbage(all) + number % 10;
            } else {
                String text = garbage("t" + i), other = garbage(text + "o");
                all = garbage(all) + text.length() + other.length();
            }
        }
        return all;
    }

    static synchronized int locked(int depth) {
        if (depth == 0) throw new IllegalStateException(garbage("bottom"));
        try {
            return locked(depth - 1);
        } finally {
            Box.total += garbage("x").length();
        }
    }

    public static void main(String[] args) {
        Box box = new Box();
        int[] ints = {1, 2, 3};
        long[] longs = {1, 2, 3};
        for (int i = 0; i < 200; i++) {
            Box.total += box.small++ + ++box.large + ints[i % 3]++ + (longs[i % 3] += i) + Box.total++ % 7;
            Box.total += (box.tiny += 77) + (box.letter -= 999) + (box.half *= 31) + box.half++ + box.shared--;
            box.truth ^= i % 3 == 0;
            box.real = box.single = ints[1] = (int) (longs[2] = box.large);
            box.link = Box.last = join(garbage("a" + i), i, i % 2 == 0 ? garbage("even") : box.truth, i / 4.0, new StringBuilder(garbage("b")));
        }
        System.out.println(Box.total + " " + box.link + " " + Box.last + Arrays.toString(ints) + Arrays.toString(longs) + box.real);
        System.out.println(twice(3) + " " + slots(40));

        String a = "a", b = "b";
        for (int i = 0; i < 5; i++) a = b + (b = a) + garbage(b);
        System.out.println(a + " " + b);

        int countdown = 1000;
        do box.link = garbage("n" + countdown); while (--countdown > 0 && box.large++ < 100000L);
        System.out.println(box.link + " " + box.large);

        try {
            locked(50);
        } catch (IllegalStateException e) {
            System.out.println(e.getMessage() + " " + Box.total + " " + Thread.holdsLock(Operands.class));
        }

        int[][][] cube = new int[3][4][];
        cube[2][3] = new int[] {9};
        System.out.println(Arrays.deepToString(cube) + new String[2][0][5].length + cube.clone().getClass().getName());
    }
}
