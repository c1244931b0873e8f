package gclab.workloads;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** An inverted index of strings and boxed numbers, in segments that fill, are searched and expire. */
public final class Index extends Divided {
    private static final int SEGMENTS = 8;
    private static final int WORDS_PER_DOCUMENT = 40;
    /** What a word of a document adds to its segment, and what reading it allocates. */
    private static final int KEPT_BYTES = 40;
    private static final int ALLOCATED_BYTES = 160;

    private static String word(Dice dice, int vocabulary) {
        return "w" + Integer.toString(dice.below(1 + dice.below(vocabulary)), 26);
    }

    @Override
    long work(Dice dice, long live, long allocate) {
        int documents = itemsIn(live, SEGMENTS * WORDS_PER_DOCUMENT * KEPT_BYTES);
        int vocabulary = documents * WORDS_PER_DOCUMENT / 4;
        ArrayDeque<Map<String, List<Integer>>> segments = new ArrayDeque<>();
        long hits = 0;
        int total = SEGMENTS * documents + itemsIn(allocate, WORDS_PER_DOCUMENT * ALLOCATED_BYTES);
        for (int document = 0; document < total; document++) {
            if (document % documents == 0) {
                if (segments.size() == SEGMENTS) segments.removeFirst();
                segments.addLast(new TreeMap<>());
            }
            StringBuilder text = new StringBuilder();
            for (int i = 0; i < WORDS_PER_DOCUMENT; i++) text.append(word(dice, vocabulary)).append(' ');
            for (String word : text.toString().split(" ")) {
                List<Integer> postings = segments.getLast().get(word);
                if (postings == null) segments.getLast().put(word, postings = new ArrayList<>(2));
                postings.add(document);
            }
            String query = word(dice, vocabulary);
            int previous = 0;
            for (Map<String, List<Integer>> segment : segments) {
                for (int found : segment.getOrDefault(query, List.of())) {
                    check(previous <= found && found <= document, "the postings are out of order");
                    previous = found;
                    hits += found;
                }
            }
        }
        return hits;
    }

    public static void main(String[] arguments) throws Exception {
        new Index().start(arguments);
    }
}
