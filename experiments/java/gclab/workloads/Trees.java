package gclab.workloads;

/** Builds and drops binary trees of many depths, while long-lived ones stay. */
public final class Trees extends Divided {
    private static final int NODE_BYTES = 24;
    private static final int KEPT_DEPTH = 11;

    private static final class Node {
        final Node left;
        final Node right;

        Node(int depth) {
            left = depth == 0 ? null : new Node(depth - 1);
            right = depth == 0 ? null : new Node(depth - 1);
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    private static int nodes(int depth) {
        return (2 << depth) - 1;
    }

    private static int checked(Node tree, int depth) {
        check(tree.size() == nodes(depth), "a tree has lost nodes");
        return nodes(depth);
    }

    @Override
    long work(Dice dice, long live, long allocate) {
        Node[] kept = new Node[itemsIn(live, NODE_BYTES * nodes(KEPT_DEPTH))];
        for (int i = 0; i < kept.length; i++) kept[i] = new Node(KEPT_DEPTH);
        // The largest passing tree is an eighth of the live data at most.
        int deepest = Math.max(4, KEPT_DEPTH - 3 + 31 - Integer.numberOfLeadingZeros(kept.length));
        long built = 0;
        for (long goal = allocate / NODE_BYTES; built < goal; ) {
            int depth = 4 + dice.below(deepest - 3);
            for (int trees = 1 << deepest - depth; trees > 0; trees--) built += checked(new Node(depth), depth);
            int replaced = dice.below(kept.length);
            built += checked(kept[replaced], KEPT_DEPTH);
            kept[replaced] = new Node(KEPT_DEPTH);
        }
        for (Node tree : kept) built += checked(tree, KEPT_DEPTH);
        return built;
    }

    public static void main(String[] arguments) throws Exception {
        new Trees().start(arguments);
    }
}
