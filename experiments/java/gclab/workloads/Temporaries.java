package gclab.workloads;

/** Arithmetic on small immutable objects that never leave their loop, so a compiler need not allocate them. */
public final class Temporaries extends Workload {
    private static final int VECTOR_BYTES = 24;
    private static final int VECTORS_PER_STEP = 3;

    private static final class Vector {
        final long x;
        final long y;

        Vector(long x, long y) {
            this.x = x;
            this.y = y;
        }

        Vector plus(Vector other) {
            return new Vector(x + other.x, y + other.y);
        }

        Vector turned() {
            return new Vector(-y, x);
        }

        long dot(Vector other) {
            return x * other.x + y * other.y;
        }
    }

    /** The square of a vector's length, by way of the diagonal of the square that it spans. */
    private static long squaredLength(long x, long y) {
        Vector side = new Vector(x, y);
        return side.plus(side.turned()).dot(side);
    }

    @Override
    long iterate() {
        long y = number("seed");
        long sum = 0;
        for (long x = number("allocate") / (VECTOR_BYTES * VECTORS_PER_STEP); x > 0; x--) {
            long squared = squaredLength(x, y);
            check(squared == x * x + y * y, "a vector has been damaged");
            sum += squared;
        }
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        new Temporaries().start(arguments);
    }
}
