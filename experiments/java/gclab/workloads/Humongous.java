package gclab.workloads;

/** Arrays of up to a quarter of the live data, larger than a G1 region, among small garbage. */
public final class Humongous extends Divided {
    private static final int KEPT = 8;
    private static final int SMALL_PER_LARGE = 1000;

    @Override
    long work(Dice dice, long live, long allocate) {
        int meanWords = itemsIn(live, 8 * KEPT);
        long[][] large = new long[KEPT][];
        long[][] small = new long[SMALL_PER_LARGE][];
        long words = 0;
        long round = 0;
        for (long goal = allocate / 8; words < goal; round++) {
            int place = dice.below(KEPT);
            if (large[place] != null) words += checked(large[place], place);
            large[place] = null;
            large[place] = stamped(1 + dice.below(2 * meanWords), place);
            for (int i = 0; i < small.length; i++) {
                if (round > 0) words += checked(small[i], round - 1);
                small[i] = stamped(1 + dice.below(32), round);
            }
        }
        return words + round;
    }

    public static void main(String[] arguments) throws Exception {
        new Humongous().start(arguments);
    }
}
