package gclab.workloads;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * The sources of a random Java program, together with what it computes. Each class is an
 * {@link IntUnaryOperator} that calls its own methods and then an earlier class.
 */
final class Project {
    static final String PACKAGE = "generated";
    private static final int METHODS = 12;

    /** Source text that works on an {@code int x}, and the function that it stands for. */
    static final class Code {
        final String text;
        final IntUnaryOperator meaning;

        Code(String text, IntUnaryOperator meaning) {
            this.text = text;
            this.meaning = meaning;
        }
    }

    /** The classes, each at the index that {@link #name} takes. */
    final List<Code> units = new ArrayList<>();
    private final Workload.Dice dice;

    Project(Workload.Dice dice, int size) {
        this.dice = dice;
        for (int index = 0; index < size; index++) units.add(unit(index));
    }

    static String name(int index) {
        return "Step" + index;
    }

    private Code unit(int index) {
        StringBuilder text = new StringBuilder("package " + PACKAGE + ";\nimport java.util.*;\nimport java.util.function.*;\n");
        text.append("public class ").append(name(index)).append(" implements IntUnaryOperator {\n");
        IntUnaryOperator meaning = IntUnaryOperator.identity();
        String calls = "x";
        for (int method = 0; method < METHODS; method++) {
            Code body = body();
            text.append("int part").append(method).append("(int x) {\n").append(body.text).append("\n}\n");
            calls = "x + part" + method + "(" + calls + ")";
            IntUnaryOperator inner = meaning;
            meaning = x -> x + body.meaning.applyAsInt(inner.applyAsInt(x));
        }
        if (index > 0) {
            int callee = dice.below(index);
            calls = "new " + name(callee) + "().applyAsInt(" + calls + ")";
            meaning = meaning.andThen(units.get(callee).meaning);
        }
        text.append("@Override public int applyAsInt(int x) { return ").append(calls).append("; }\n}\n");
        return new Code(text.toString(), meaning);
    }

    private Code body() {
        Code first = expression(3);
        Code second = expression(3);
        IntUnaryOperator f = first.meaning;
        IntUnaryOperator g = second.meaning;
        switch (dice.below(5)) {
            case 0:
                return new Code("for (int i = 0; i < 2; i++) x = " + first.text + "; return " + second.text + ";", f.andThen(f).andThen(g));
            case 1:
                return new Code("switch (x & 3) { case 0: case 2: return " + first.text + "; default: return " + second.text + "; }",
                        x -> (x % 2 == 0 ? f : g).applyAsInt(x));
            case 2:
                return new Code("Map<String, List<Integer>> groups = new HashMap<>();"
                        + " groups.computeIfAbsent(\"key\", key -> new ArrayList<>()).add(" + first.text + ");"
                        + " for (int item : groups.get(\"key\")) x = item; return " + second.text + ";", f.andThen(g));
            case 3:
                return new Code("return new IntUnaryOperator() { public int applyAsInt(int x) { return " + second.text + "; } }"
                        + ".applyAsInt(" + first.text + ");", f.andThen(g));
            default:
                return new Code("int y = " + first.text + "; try { return " + second.text + " / (y & 1); }"
                        + " catch (ArithmeticException even) { return y; }", x -> (f.applyAsInt(x) % 2 == 0 ? f : g).applyAsInt(x));
        }
    }

    private Code expression(int depth) {
        if (depth == 0) {
            int constant = dice.below(1000);
            return dice.below(2) == 0 ? new Code("x", x -> x) : new Code(Integer.toString(constant), x -> constant);
        }
        Code left = expression(depth - 1);
        Code right = expression(dice.below(depth));
        IntUnaryOperator f = left.meaning;
        IntUnaryOperator g = right.meaning;
        switch (dice.below(4)) {
            case 0:
                return new Code("(" + left.text + " + " + right.text + ")", x -> f.applyAsInt(x) + g.applyAsInt(x));
            case 1:
                return new Code("(" + left.text + " * " + right.text + ")", x -> f.applyAsInt(x) * g.applyAsInt(x));
            case 2:
                return new Code("(" + left.text + " ^ " + right.text + ")", x -> f.applyAsInt(x) ^ g.applyAsInt(x));
            default:
                return new Code("Math.max(" + left.text + ", " + right.text + ")", x -> Math.max(f.applyAsInt(x), g.applyAsInt(x)));
        }
    }
}
