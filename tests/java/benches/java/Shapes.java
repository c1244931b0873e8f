import java.util.HashMap;
import java.util.SplittableRandom;

/** Object graphs of a given shape and number of objects. */
final class Shapes {
    static final class Node {
        Node left, right;
        int value;
    }

    /** Garbage goes here, between the live objects, so that a compaction has to move them. */
    static Object sink;

    private Shapes() {}

    static Node node() {
        sink = new Node();
        return new Node();
    }

    static Node tree(int nodes) {
        if (nodes == 0) return null;
        Node node = node();
        node.left = tree((nodes - 1) / 2);
        node.right = tree(nodes / 2);
        return node;
    }

    static Object build(String shape, int objects) {
        switch (shape) {
            case "trees":
                Node[] trees = new Node[16];
                for (int i = 0; i < trees.length; i++) trees[i] = tree(objects / trees.length);
                return trees;
            case "map":
                // An entry, two strings and their two arrays.
                HashMap<String, String> map = new HashMap<>();
                for (int i = 0; i < objects / 5; i++) {
                    sink = new Node();
                    map.put(Integer.toString(i * 31), Integer.toHexString(~i));
                }
                return map;
            case "graph":
                Node[] nodes = new Node[objects];
                for (int i = 0; i < objects; i++) nodes[i] = node();
                SplittableRandom random = new SplittableRandom(1);
                for (Node node : nodes) {
                    node.left = nodes[random.nextInt(objects)];
                    node.right = nodes[random.nextInt(objects)];
                }
                return nodes;
            case "list":
                Node head = null;
                for (int i = 0; i < objects; i++) {
                    Node node = node();
                    node.left = head;
                    head = node;
                }
                return head;
            default:
                throw new IllegalArgumentException("no shape is called " + shape);
        }
    }
}
