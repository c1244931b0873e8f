package gclab.workloads;

/** An immutable table that is updated by copying a path through it, and whose latest versions are kept. */
public final class Versions extends Divided {
    private static final int BITS = 3;
    private static final int WIDTH = 1 << BITS;
    private static final int KEPT_VERSIONS = 256;
    private static final int BRANCH_BYTES = 4 * WIDTH + 16;
    /** A row, its payload, and its share of the branches. */
    private static final int ROW_BYTES = 24 + 48 + BRANCH_BYTES / (WIDTH - 1);

    private static final class Row {
        final int key;
        final long[] payload;

        Row(int key) {
            this.key = key;
            payload = stamped(1 + key % 7, key);
        }
    }

    private static Object with(Object branch, int level, Row row) {
        if (level == 0) return row;
        Object[] copy = branch == null ? new Object[WIDTH] : ((Object[]) branch).clone();
        int index = row.key >> BITS * (level - 1) & WIDTH - 1;
        copy[index] = with(copy[index], level - 1, row);
        return copy;
    }

    private static int read(Object branch, int levels, int key) {
        for (int level = levels; level > 0; level--) branch = ((Object[]) branch)[key >> BITS * (level - 1) & WIDTH - 1];
        return checked(((Row) branch).payload, key);
    }

    @Override
    long work(Dice dice, long live, long allocate) {
        int rows = itemsIn(live, ROW_BYTES);
        int levels = (31 - Integer.numberOfLeadingZeros(rows)) / BITS + 1;
        Object table = null;
        for (int key = 0; key < rows; key++) table = with(table, levels, new Row(key));
        Object[] versions = new Object[KEPT_VERSIONS];
        java.util.Arrays.fill(versions, table);
        long words = 0;
        for (long left = allocate / (ROW_BYTES + levels * BRANCH_BYTES); left > 0; left--) {
            table = with(table, levels, new Row(dice.below(1 + dice.below(rows))));
            versions[(int) (left % KEPT_VERSIONS)] = table;
            words += read(versions[dice.below(KEPT_VERSIONS)], levels, dice.below(rows));
        }
        return words;
    }

    public static void main(String[] arguments) throws Exception {
        new Versions().start(arguments);
    }
}
