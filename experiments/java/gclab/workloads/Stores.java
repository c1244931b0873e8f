package gclab.workloads;

/** Stores references and allocates nothing, so that only the write barrier sets one collector's time apart. */
public final class Stores extends Workload {
    /** The nodes of a set fit the processor's first cache. */
    private static final int NODES = 512;

    private static final class Node {
        Node first;
        Node second;
    }

    private static Node[] nodes() {
        Node[] nodes = new Node[NODES];
        for (int i = 0; i < NODES; i++) nodes[i] = new Node();
        return nodes;
    }

    private static void link(Node[] sources, Node[] targets, int shift) {
        for (int i = 0; i < sources.length; i++) {
            sources[i].first = targets[i];
            sources[i].second = targets[i + shift & NODES - 1];
        }
    }

    @Override
    long iterate() {
        String edges = word("edges");
        Node[] sources = nodes();
        if (edges.equals("old-to-young")) System.gc();
        Node[] targets = nodes();
        if (edges.equals("old-to-old")) System.gc();
        int shift = 0;
        for (long left = 1 + number("stores") / (2 * NODES); left > 0; left--) link(sources, targets, ++shift);
        for (int i = 0; i < NODES; i++) {
            check(sources[i].first == targets[i] && sources[i].second == targets[i + shift & NODES - 1], "a store has been lost");
        }
        return shift;
    }

    public static void main(String[] arguments) throws Exception {
        new Stores().start(arguments);
    }
}
