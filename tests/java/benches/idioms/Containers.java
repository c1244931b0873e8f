import java.time.DayOfWeek;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeMap;

/** Idioms of the collections. */
final class Containers {
    record Point(int x, int y) {}

    record Person(String name, int age) {}

    private Containers() {}

    static long sum(List<Integer> list, int[] numbers) {
        for (int number : numbers) list.add(number);
        long sum = 0;
        for (int number : list) sum += number;
        return sum;
    }

    static void register() {
        int[] numbers = Data.ints(4000, 1500);
        String[] words = Data.words(2000);
        Idioms.ALL.put("array-list", () -> () -> sum(new ArrayList<>(), numbers));
        Idioms.ALL.put("linked-list", () -> () -> sum(new LinkedList<>(), numbers));
        Idioms.ALL.put("map-merge", () -> () -> {
            Map<Integer, Integer> counts = new HashMap<>();
            for (int number : numbers) counts.merge(number, 1, Integer::sum);
            return counts.size();
        });
        Idioms.ALL.put("map-lookup", () -> {
            Map<String, Integer> lengths = new HashMap<>();
            for (String word : Data.words(2000)) lengths.put(word, word.length());
            return () -> {
                long sum = 0;
                for (String word : words) sum += lengths.get(word);
                for (Map.Entry<String, Integer> entry : lengths.entrySet()) sum += entry.getValue();
                return sum;
            };
        });
        Idioms.ALL.put("tree-map", () -> () -> {
            TreeMap<String, Integer> map = new TreeMap<>();
            for (int i = 0; i < 1000; i++) map.put(words[i], i);
            return map.ceilingEntry("m").getValue();
        });
        Idioms.ALL.put("record-set", () -> () -> {
            Set<Point> points = new HashSet<>();
            for (int number : numbers) points.add(new Point(number % 40, number / 40));
            return points.size();
        });
        Idioms.ALL.put("recent-cache", () -> () -> {
            Map<Integer, String> cache = new LinkedHashMap<>(64, 0.75f, true);
            for (int number : numbers) {
                cache.computeIfAbsent(number, key -> words[key]);
                if (cache.size() > 500) cache.remove(cache.keySet().iterator().next());
            }
            return cache.keySet().iterator().next();
        });
        Idioms.ALL.put("queues", () -> () -> {
            PriorityQueue<Integer> heap = new PriorityQueue<>();
            ArrayDeque<Integer> sorted = new ArrayDeque<>();
            for (int i = 0; i < 1500; i++) heap.add(numbers[i]);
            while (!heap.isEmpty()) sorted.addFirst(heap.poll());
            return sorted.getFirst();
        });
        Idioms.ALL.put("sort-objects", () -> {
            List<Person> people = new ArrayList<>();
            for (int i = 0; i < 1000; i++) people.add(new Person(words[i], numbers[i] % 90));
            return () -> {
                List<Person> copy = new ArrayList<>(people);
                copy.sort(Comparator.comparingInt(Person::age).thenComparing(Person::name));
                return copy.get(500).name().hashCode();
            };
        });
        Idioms.ALL.put("sort-ints", () -> () -> {
            int[] copy = numbers.clone();
            Arrays.sort(copy);
            return Arrays.binarySearch(copy, 700) > 0 ? copy[2000] : -1;
        });
        Idioms.ALL.put("array-compare", () -> {
            int[] copy = numbers.clone();
            return () -> Arrays.hashCode(numbers) + (Arrays.equals(numbers, copy) ? 1 : 0) + Arrays.compare(numbers, copy);
        });
        Idioms.ALL.put("enum-map", () -> () -> {
            Map<DayOfWeek, Integer> counts = new EnumMap<>(DayOfWeek.class);
            for (int number : numbers) counts.merge(DayOfWeek.values()[number % 7], 1, Integer::sum);
            return counts.get(DayOfWeek.MONDAY);
        });
        Idioms.ALL.put("to-array", () -> {
            List<String> few = new ArrayList<>(List.of(Data.words(8)));
            return () -> {
                long sum = 0;
                for (int i = 0; i < 500; i++) sum += few.toArray(new String[0]).length + new ArrayList<>(few).size();
                return sum;
            };
        });
        Idioms.ALL.put("bit-set", () -> () -> {
            BitSet bits = new BitSet();
            for (int number : numbers) bits.flip(number * 7);
            long sum = bits.cardinality();
            for (int i = bits.nextSetBit(0); i >= 0; i = bits.nextSetBit(i + 1)) sum += i;
            return sum;
        });
    }
}
