/**
 * Prints the nanoseconds that one turn of a compiled loop takes at best: KERNEL. A turn makes one reference load, one
 * store or one call, among objects that fit the cache. A collection comes before the timed rounds, and one after.
 */
public class BarrierCosts {
    static final int NODES = 512;
    static final int PASSES = 2000;
    static final int ROUNDS = 30;

    static final class Node {
        Node next;
        int number;
    }

    static int sink;

    static int loads(Node[] nodes) {
        int sum = 0;
        for (int i = 0; i < nodes.length; i++) sum += nodes[i].number;
        return sum;
    }

    /** The load of each node is part of the turn. */
    static int stores(Node[] nodes, Node value) {
        for (int i = 0; i < nodes.length; i++) nodes[i].next = value;
        return 0;
    }

    static int step(int sum) {
        return sum + 1;
    }

    /** It makes calls only under -XX:-Inline. */
    static int calls() {
        int sum = 0;
        for (int i = 0; i < NODES; i++) sum = step(sum);
        return sum;
    }

    static long round(String kernel, Node[] nodes, Node value) {
        boolean isLoads = kernel.equals("loads"), isStores = kernel.equals("stores");
        long start = System.nanoTime();
        for (int pass = 0; pass < PASSES; pass++) sink += isLoads ? loads(nodes) : isStores ? stores(nodes, value) : calls();
        return System.nanoTime() - start;
    }

    public static void main(String[] args) {
        Node[] nodes = new Node[NODES];
        for (int i = 0; i < NODES; i++) nodes[i] = new Node();
        // From here on a generational collector has the nodes old, and the value young.
        System.gc();
        Node value = new Node();
        long best = Long.MAX_VALUE;
        for (int round = 0; round < ROUNDS; round++) best = Math.min(best, round(args[0], nodes, value));
        System.gc();
        System.out.println((double) best / PASSES / NODES);
    }
}
