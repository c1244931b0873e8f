import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;

/** Makes garbage beside a million soft references, weak references or interned strings. */
public class WeakRoots {
    static final int COUNT = 1_000_000;
    static volatile Object sink;

    static final class Link {
        SoftReference<Link> next;
    }

    static void makeGarbage(int megabytes) {
        for (int i = 0; i < megabytes * 1000; i++) sink = new byte[1000];
    }

    /** A list whose links are soft references. */
    static void softChain() {
        Link head = new Link();
        for (int i = 1; i < COUNT; i++) {
            Link link = new Link();
            link.next = new SoftReference<>(head);
            head = link;
        }
        for (int round = 0; round < 5; round++) {
            makeGarbage(300);
            System.gc();
        }
        int length = 1;
        for (Link link = head; link.next != null; link = link.next.get()) length++;
        if (length != COUNT) throw new AssertionError(length);
    }

    /** Weak references of which every second one is cleared. */
    static void weakReferences() {
        for (int round = 0; round < 5; round++) {
            Object[] references = new Object[COUNT];
            Object[] kept = new Object[COUNT / 2];
            for (int i = 0; i < COUNT; i++) references[i] = new WeakReference<>(kept[i / 2] = new Object());
            makeGarbage(300);
            System.gc();
            Reference.reachabilityFence(references);
            Reference.reachabilityFence(kept);
        }
    }

    static void interned() {
        String[] kept = new String[COUNT];
        for (int i = 0; i < COUNT; i++) kept[i] = ("key-" + i * 7919L).intern();
        System.gc();
        makeGarbage(6000);
        Reference.reachabilityFence(kept);
    }

    public static void main(String[] args) {
        switch (args[0]) {
            case "soft-chain" -> softChain();
            case "weak-references" -> weakReferences();
            default -> interned();
        }
    }
}
