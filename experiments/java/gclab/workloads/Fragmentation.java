package gclab.workloads;

/**
 * Fragments a heap that is never compacted, while the live data stays the same size.
 *
 * <p>Objects live for a while in a ring. A few in every stretch are pinned for the whole run instead,
 * so the space freed between them comes in small pieces. Each phase then uses objects that are too
 * large for the last phase's pieces.
 */
public final class Fragmentation extends Divided {
    private static final int[] PHASE_WORDS = {30, 500, 8000};
    /** The pinned objects grow to this part of the live data. */
    private static final int PINNED_PART = 4;

    private static final class Pinned {
        final long[] array;
        final Pinned next;

        Pinned(long[] array, Pinned next) {
            this.array = array;
            this.next = next;
        }
    }

    @Override
    long work(Dice dice, long live, long allocate) {
        long bytesPerPhase = Math.max(live, allocate / PHASE_WORDS.length);
        int pinOneIn = (int) (bytesPerPhase * PHASE_WORDS.length * PINNED_PART / live);
        Pinned pinned = null;
        long words = 0;
        for (int length : PHASE_WORDS) {
            int bytes = 8 * length + 16;
            long[][] ring = new long[(int) Math.max(1, (live - live / PINNED_PART) / bytes)][];
            for (long made = 0; made < bytesPerPhase / bytes; made++) {
                int place = (int) (made % ring.length);
                if (ring[place] != null) {
                    words += checked(ring[place], length);
                    // Pinned any earlier, the survivors would be promoted side by side.
                    if (dice.below(pinOneIn) == 0) pinned = new Pinned(ring[place], pinned);
                }
                ring[place] = stamped(length, length);
            }
        }
        for (; pinned != null; pinned = pinned.next) words += checked(pinned.array, pinned.array.length);
        return words;
    }

    public static void main(String[] arguments) throws Exception {
        new Fragmentation().start(arguments);
    }
}
