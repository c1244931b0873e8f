package gclab.workloads;

/** A random graph whose nodes are replaced and whose edges move, which keeps the write barrier busy. */
public final class Graph extends Divided {
    private static final int NODE_BYTES = 32;
    /** A node, its place in the table, and the replaced nodes that edges still reach. */
    private static final int LIVE_BYTES_PER_NODE = 2 * NODE_BYTES + 4;

    private static final class Node {
        final int id;
        Node first;
        Node second;
        /** What the edges should lead to. */
        int firstId;
        int secondId;

        Node(int id) {
            this.id = id;
        }

        void link(Node first, Node second) {
            this.first = first;
            this.second = second;
            firstId = first.id;
            secondId = second.id;
        }

        int checked() {
            check(first.id == firstId && second.id == secondId, "an edge leads to the wrong node");
            return firstId ^ secondId;
        }
    }

    @Override
    long work(Dice dice, long live, long allocate) {
        int size = itemsIn(live, LIVE_BYTES_PER_NODE);
        Node[] nodes = new Node[size];
        for (int id = 0; id < size; id++) nodes[id] = new Node(id);
        for (Node node : nodes) node.link(nodes[dice.below(size)], nodes[dice.below(size)]);
        long sum = 0;
        int id = size;
        for (long left = allocate / NODE_BYTES; left > 0; left--) {
            int place = dice.below(size);
            Node old = nodes[place];
            Node fresh = new Node(id++);
            Node other = nodes[dice.below(size)];
            sum += old.checked();
            fresh.link(other, other.first);
            other.link(other.second, fresh);
            // A replaced node keeps nothing else alive.
            old.link(old, old);
            nodes[place] = fresh;
        }
        for (Node node : nodes) sum += node.checked();
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        new Graph().start(arguments);
    }
}
