import java.util.ArrayList;
import java.util.List;

/** What the machine throws, with its messages and stack traces, and recovery from each. */
public class Exceptions {
    interface Action {
        void run() throws Exception;
    }

    static class Broken {
        static int value = Integer.parseInt("x");
    }

    static int zero;

    static void attempt(Action action) {
        try {
            action.run();
            System.out.println("nothing thrown");
        } catch (Exception | Error e) {
            System.out.println(e + (e.getCause() == null ? "" : " caused by " + e.getCause()));
        }
    }

    static int recurse(int depth, long padding, Object kept) {
        return recurse(depth + 1, padding, kept) + 1;
    }

    static void trace(int depth) {
        if (depth > 0) trace(depth - 1);
        List.of(1).forEach(item -> {
            throw new UnsupportedOperationException("item " + item);
        });
    }

    @SuppressWarnings("finally")
    static int overridden() {
        for (int i = 0; ; i++) {
            try {
                throw new IllegalStateException();
            } finally {
                if (i < 3) continue;
                return i;
            }
        }
    }

    public static void main(String[] args) {
        Object[] strings = new String[2];
        attempt(() -> zero = 1 / zero);
        attempt(() -> zero = (int) (1L % zero));
        attempt(() -> strings[2] = "");
        attempt(() -> strings[-1].hashCode());
        attempt(() -> strings[0] = 1);
        attempt(() -> zero = new int[zero - 3].length);
        attempt(() -> zero = new int[0][zero - 2].length);
        attempt(() -> zero = new long[Integer.MAX_VALUE].length);
        attempt(() -> zero = ((String) (Object) 1).length());
        attempt(() -> zero = ((Broken) (Object) "").hashCode());
        attempt(() -> zero = ((Integer[]) strings).length);
        attempt(() -> strings.wait());
        attempt(() -> Thread.sleep(-1));
        attempt(() -> zero = Broken.value);
        attempt(() -> zero = Broken.value);
        attempt(() -> Class.forName("no.such.Class"));

        int[] ints = new int[4];
        attempt(() -> System.arraycopy(ints, 3, ints, 0, 2));
        attempt(() -> System.arraycopy(ints, 0, ints, -1, 2));
        attempt(() -> System.arraycopy(ints, 0, ints, 0, -1));
        attempt(() -> System.arraycopy(ints, 1, ints, Integer.MAX_VALUE, 2));
        attempt(() -> System.arraycopy(ints, 0, new long[4], 0, 0));
        attempt(() -> System.arraycopy("", 0, ints, 0, 0));
        attempt(() -> System.arraycopy(new Object[] {"kept", 1}, 0, strings, 0, 2));
        System.out.println(strings[0] + " " + strings[1] + " " + overridden());

        for (int i = 0; i < 3; i++) attempt(() -> recurse(0, 0, new ArrayList<>()));
        try {
            trace(2);
        } catch (UnsupportedOperationException e) {
            e.addSuppressed(new Error("beside"));
            new RuntimeException("outer", e).printStackTrace(System.out);
        }
        throw new IllegalStateException("uncaught");
    }
}
