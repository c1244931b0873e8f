package gclab.workloads;

import com.google.gson.Gson;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * A store of JSON documents on several threads that share one Gson instance. Invoices arrive as text
 * and are kept as trees. A request edits a tree, writes it out, and binds the text to objects.
 */
public final class Documents extends Application {
    /** How far an invoice has come. */
    public enum State { DRAFT, SENT, PAID }

    /** One item of an invoice. */
    public static final class Line {
        public String article;
        public int units;
        public long cents;
        public List<String> tags = new ArrayList<>();
    }

    /** A document. Its total is the sum over its lines. */
    public static final class Invoice {
        public int number;
        public State state;
        public long total;
        public Map<String, String> address = new TreeMap<>();
        public List<Line> lines = new ArrayList<>();

        /** A hash of every field. One of the text would depend on the order in which reflection lists them. */
        long digest() {
            long sum = Objects.hash(number, state.name(), total, address);
            for (Line line : lines) sum = 31 * sum + Objects.hash(line.article, line.units, line.cents, line.tags);
            return sum;
        }
    }

    private static Invoice invent(Dice dice, int number) {
        Invoice invoice = new Invoice();
        invoice.number = number;
        invoice.state = State.DRAFT;
        invoice.address.put("name", "Caf\u00e9 \"" + dice.below(5000) + "\"");
        invoice.address.put("street", dice.below(200) + " Market Street\nFloor " + dice.below(9));
        for (int lines = 1 + dice.below(12); lines > 0; lines--) {
            Line line = new Line();
            line.article = "article " + dice.below(100_000);
            line.units = 1 + dice.below(20);
            line.cents = dice.below(50_000);
            for (int tags = dice.below(4); tags > 0; tags--) line.tags.add("tag " + dice.below(50));
            invoice.lines.add(line);
            invoice.total += line.units * line.cents;
        }
        return invoice;
    }

    /** Adds a unit to one line, and returns its price. */
    private static long amend(JsonObject invoice, Dice dice) {
        JsonArray lines = invoice.getAsJsonArray("lines");
        JsonObject line = lines.get(dice.below(lines.size())).getAsJsonObject();
        long cents = line.get("cents").getAsLong();
        line.addProperty("units", line.get("units").getAsInt() + 1);
        invoice.addProperty("total", invoice.get("total").getAsLong() + cents);
        invoice.addProperty("state", (dice.below(2) == 0 ? State.SENT : State.PAID).name());
        return cents;
    }

    private long serve(Gson gson, int thread) {
        Dice dice = new Dice(number("seed") * THREADS + thread);
        JsonObject[] store = new JsonObject[count("scale") == 0 ? 10 : 750];
        long[] totals = new long[store.length];
        long sum = 0;
        for (int request = 0, requests = sized(50, 9000); request < requests; request++) {
            int number = request < store.length ? request : dice.below(store.length);
            if (store[number] == null || dice.below(4) == 0) {
                Invoice fresh = invent(dice, number);
                store[number] = JsonParser.parseString(gson.toJson(fresh)).getAsJsonObject();
                totals[number] = fresh.total;
            }
            totals[number] += amend(store[number], dice);
            Invoice read = gson.fromJson(gson.toJson(store[number]), Invoice.class);
            long total = 0;
            for (Line line : read.lines) total += line.units * line.cents;
            check(read.number == number && read.total == total && total == totals[number], "an invoice has been damaged");
            sum = 31 * sum + read.digest();
        }
        return sum;
    }

    @Override
    long iterate(File folder) throws Exception {
        Gson gson = new Gson();
        return onThreads(THREADS, thread -> serve(gson, thread));
    }

    public static void main(String[] arguments) throws Exception {
        new Documents().start(arguments);
    }
}
