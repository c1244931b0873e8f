package gclab.workloads;

import static gclab.workloads.Workload.check;
import static gclab.workloads.Workload.checked;
import static gclab.workloads.Workload.itemsIn;
import static gclab.workloads.Workload.stamped;

import gclab.workloads.Workload.Dice;
import java.util.HashMap;
import java.util.Map;

/** What one thread of the {@link Server} keeps between requests. In every shape, a session is about a kilobyte. */
abstract class Sessions {
    /** Checks one session and builds its like, which takes its place if {@code keep}. Returns the session's number. */
    abstract int visit(boolean keep);

    static Sessions of(String shape, long live, Dice dice) {
        switch (shape) {
            case "arrays": return new Arrays(live, dice);
            case "trees": return new Trees(live, dice);
            case "map": return new Entries(live, dice);
            case "graph": return new Graph(live, dice);
            case "queue": return new Queue(live);
            default: throw new IllegalArgumentException("there is no shape " + shape);
        }
    }

    /** A few large objects. */
    private static final class Arrays extends Sessions {
        private static final int PARTS = 4;
        private static final int PART_WORDS = 28;

        private final long[][][] sessions;
        private final Dice dice;

        Arrays(long live, Dice dice) {
            this.dice = dice;
            sessions = new long[itemsIn(live, PARTS * (8 * PART_WORDS + 20) + 20)][][];
            for (int id = 0; id < sessions.length; id++) sessions[id] = session(id);
        }

        private static long[][] session(int id) {
            long[][] parts = new long[PARTS][];
            for (int i = 0; i < PARTS; i++) parts[i] = stamped(PART_WORDS, id);
            return parts;
        }

        @Override
        int visit(boolean keep) {
            int id = dice.below(sessions.length);
            for (long[] part : sessions[id]) checked(part, id);
            long[][] fresh = session(id);
            if (keep) sessions[id] = fresh;
            return id;
        }
    }

    /** Many small objects that lie together. */
    private static final class Trees extends Sessions {
        private static final int DEPTH = 4;
        private static final int NODES = (2 << DEPTH) - 1;

        private static final class Node {
            final Node left;
            final Node right;
            final long id;

            Node(int depth, int id) {
                this.id = id;
                left = depth == 0 ? null : new Node(depth - 1, id);
                right = depth == 0 ? null : new Node(depth - 1, id);
            }

            long sum() {
                return left == null ? id : id + left.sum() + right.sum();
            }
        }

        private final Node[] trees;
        private final Dice dice;

        Trees(long live, Dice dice) {
            this.dice = dice;
            trees = new Node[itemsIn(live, 24 * NODES + 4)];
            for (int id = 0; id < trees.length; id++) trees[id] = new Node(DEPTH, id);
        }

        @Override
        int visit(boolean keep) {
            int id = dice.below(trees.length);
            check(trees[id].sum() == (long) id * NODES, "a tree has lost nodes");
            Node fresh = new Node(DEPTH, id);
            if (keep) trees[id] = fresh;
            return id;
        }
    }

    /** Entries that are scattered over one hash table. */
    private static final class Entries extends Sessions {
        private static final int ENTRIES = 8;
        private static final int WORDS = 7;

        private final Map<Integer, long[]> map = new HashMap<>();
        private final int sessions;
        private final Dice dice;
        /** Keeps the compiler from eliminating what is not kept. */
        private long[] latest;

        Entries(long live, Dice dice) {
            this.dice = dice;
            sessions = itemsIn(live, ENTRIES * (8 * WORDS + 72));
            for (int index = 0; index < sessions * ENTRIES; index++) map.put(key(index), stamped(WORDS, index / ENTRIES));
        }

        private static Integer key(int index) {
            return index * 0x9e3779b1;
        }

        @Override
        int visit(boolean keep) {
            int id = dice.below(sessions);
            for (int index = id * ENTRIES; index < (id + 1) * ENTRIES; index++) {
                checked(keep ? map.remove(key(index)) : map.get(key(index)), id);
                latest = stamped(WORDS, id);
                if (keep) map.put(key(index), latest);
            }
            return id;
        }
    }

    /** Nodes that are reached through random edges. */
    private static final class Graph extends Sessions {
        private static final int HOPS = 8;
        private static final int WORDS = 10;

        private static final class Node {
            final int id;
            long[] data;
            Node next;

            Node(int id) {
                this.id = id;
                data = stamped(WORDS, id);
            }
        }

        private final Node[] nodes;
        private final Dice dice;
        /** Keeps the compiler from eliminating what is not kept. */
        private long[] latest;

        Graph(long live, Dice dice) {
            this.dice = dice;
            nodes = new Node[itemsIn(live, 8 * WORDS + 44)];
            for (int id = 0; id < nodes.length; id++) nodes[id] = new Node(id);
            for (Node node : nodes) node.next = nodes[dice.below(nodes.length)];
        }

        @Override
        int visit(boolean keep) {
            Node node = nodes[dice.below(nodes.length)];
            for (int hop = 0; hop < HOPS; hop++) {
                Node next = node.next;
                checked(node.data, node.id);
                latest = stamped(WORDS, node.id);
                if (keep) {
                    node.data = latest;
                    node.next = nodes[dice.below(nodes.length)];
                }
                node = next;
            }
            return node.id;
        }
    }

    /** One list, which loses its oldest messages as it gains new ones. */
    private static final class Queue extends Sessions {
        private static final int MESSAGES = 8;
        private static final int WORDS = 12;

        private static final class Message {
            final long[] body;
            Message next;

            Message(long number) {
                body = stamped(WORDS, number);
            }
        }

        private Message head = new Message(0);
        private Message tail = head;
        private long sent;
        private long received;
        /** Keeps the compiler from eliminating what is not kept. */
        private Message latest;

        Queue(long live) {
            for (int left = itemsIn(live, 8 * WORDS + 32); left > 0; left--) tail = tail.next = new Message(++sent);
        }

        @Override
        int visit(boolean keep) {
            for (int left = MESSAGES; left > 0; left--) {
                checked(head.body, received);
                latest = new Message(sent + 1);
                if (keep) {
                    tail = tail.next = latest;
                    head = head.next;
                    sent++;
                    received++;
                }
            }
            return (int) received;
        }
    }
}
