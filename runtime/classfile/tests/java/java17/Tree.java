package java17;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;

/** Records, sealed types, nests, patterns and string concatenation. */
public sealed interface Tree {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Unit {}

    record Leaf(long value, @Unit double weight) implements Tree {}

    record Node(List<Tree> children) implements Tree {
        public Node {
            children = List.copyOf(children);
        }
    }

    private String label(int depth) {
        return "depth " + depth + " of " + this;
    }

    default Object describe(int depth) {
        if (this instanceof Leaf leaf && leaf.value > depth) {
            return label(depth);
        }
        return new StringBuilder(switch (depth) {
            case 0, 1 -> "shallow";
            case 100 -> {
                try {
                    yield label(1 / depth);
                } catch (ArithmeticException e) {
                    yield e.getMessage();
                }
            }
            default -> null;
        });
    }
}
