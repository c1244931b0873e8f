import java.util.List;
import java.util.function.Function;

/** What a NullPointerException says about the instruction that threw it. */
public class NullMessages {
    static class Node {
        Node next;
        long weight;
        Node[] children = new Node[2];

        Node child(int index, String label, Object[] extra, StringBuilder log) {
            return children[index];
        }

        long nextWeight() {
            return next.weight;
        }
    }

    static Node root;
    static int[] positions = {1};

    static void show(Runnable action) {
        try {
            action.run();
            System.out.println("no exception");
        } catch (NullPointerException e) {
            System.out.println(e.getMessage());
        }
    }

    static void parameter(long wide, Node node) {
        node.weight = wide;
    }

    static void reassigned(Node node) {
        node = node.next;
        node.weight++;
    }

    static void either(boolean first, Node one, Node other) {
        (first ? one : other).next = null;
    }

    static void inHandler(Node node) {
        try {
            throw new IllegalStateException();
        } catch (IllegalStateException e) {
            node.children[0] = null;
        }
    }

    public static void main(String[] args) {
        Node loop = new Node();
        loop.next = loop;
        show(() -> root.next = null);
        show(() -> new Node().nextWeight());
        show(() -> parameter(1, null));
        show(() -> reassigned(new Node()));
        show(() -> either(true, null, loop));
        show(() -> inHandler(null));
        show(() -> loop.children[positions[0]].weight = 1);
        show(() -> loop.children[positions.length - 1].weight = 1);
        show(() -> loop.next.next.next.next.next.next.children[1].toString());
        show(() -> loop.child(0, "", null, null).child(1, "", null, null));
        show(() -> ((String) (Object) null).length());
        show(() -> ((List<?>) null).size());
        show(() -> ((byte[]) null)[0]++);
        show(() -> ((double[]) null)[0] = 1);
        show(() -> System.out.println(((Object[]) null).length));
        show(() -> {
            throw null;
        });
        show(() -> {
            synchronized (root) {
                System.out.println("locked");
            }
        });
        show(() -> {
            throw new NullPointerException();
        });
        Function<String, Integer> inHiddenFrame = String::length;
        show(() -> inHiddenFrame.apply(null));
        show(() -> System.arraycopy(null, 0, positions, 0, 1));
    }
}
