package gclab.workloads;

import java.util.LinkedHashMap;
import java.util.Map;

/** An LRU cache with skewed keys. Entries outlive the young generation, and hits relink old objects. */
public final class Cache extends Divided {
    private static final int MEAN_WORDS = 48;
    private static final int ENTRY_BYTES = 8 * MEAN_WORDS + 80;

    @Override
    long work(Dice dice, long live, long allocate) {
        int capacity = itemsIn(live, ENTRY_BYTES);
        Map<Integer, long[]> cache = new LinkedHashMap<>(16, 0.75f, true) {
            private static final long serialVersionUID = 1;

            @Override
            protected boolean removeEldestEntry(Map.Entry<Integer, long[]> eldest) {
                return size() > capacity;
            }
        };
        long words = 0;
        for (long misses = capacity + allocate / ENTRY_BYTES; misses > 0; ) {
            // A bound that is itself random makes low keys the popular ones.
            Integer key = dice.below(1 + dice.below(1 + dice.below(16 * capacity)));
            long[] value = cache.get(key);
            if (value == null) {
                cache.put(key, stamped(1 + dice.below(2 * MEAN_WORDS), key));
                misses--;
            } else {
                words += checked(value, key);
            }
        }
        check(cache.size() == capacity, "the cache has lost entries");
        for (Map.Entry<Integer, long[]> entry : cache.entrySet()) words += checked(entry.getValue(), entry.getKey());
        return words;
    }

    public static void main(String[] arguments) throws Exception {
        new Cache().start(arguments);
    }
}
