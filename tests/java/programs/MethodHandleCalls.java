import static java.lang.invoke.MethodType.methodType;

import java.io.Serializable;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.SwitchPoint;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.IntBinaryOperator;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Lambdas, concatenation, records, and every kind of method and var handle. */
public class MethodHandleCalls {
    interface Shape {
        double area();

        default String label() {
            return "shape " + area();
        }
    }

    abstract static class Polygon implements Shape {}

    static class Square extends Polygon {
        static long made;
        volatile int side;

        Square(int side) {
            this.side = side;
            made++;
        }

        @Override
        public double area() {
            return side * side;
        }

        @Override
        public String toString() {
            return "square " + side;
        }

        private char initial() {
            return 's';
        }
    }

    static class Lazy {
        static {
            System.out.println("initialised by the first call");
        }

        static int one() {
            return 1;
        }
    }

    record Point(int x, double y, String name) {}

    interface Step {
        Object run() throws Throwable;
    }

    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();

    static void show(Step step) {
        try {
            System.out.println(step.run());
        } catch (Throwable e) {
            System.out.println(e.getClass().getName());
        }
    }

    static String mixed(byte b, long l, Object o, double d, boolean z, float f) {
        return b + " " + l + " " + o + " " + d + " " + z + " " + f;
    }

    static void languageFeatures() {
        long captured = 1L << 40;
        Supplier<String> lambda = (Supplier<String> & Serializable) () -> "captured " + captured + '!' + 1.5f;
        show(lambda::get);
        show(() -> IntStream.range(0, 9).boxed().collect(Collectors.groupingBy(n -> n % 3)));
        Point point = new Point(1, 2, "p");
        show(() -> point + " " + point.hashCode() + " " + point.equals(new Point(1, 2, "p")));
    }

    static void directHandles() throws Throwable {
        Object square = LOOKUP.findConstructor(Square.class, methodType(void.class, int.class)).invoke(3);
        for (Class<?> holder : List.of(Shape.class, Polygon.class, Square.class)) {
            MethodHandle area = LOOKUP.findVirtual(holder, "area", methodType(double.class));
            show(() -> LOOKUP.revealDirect(area) + " " + area.invoke(square));
            show(() -> area.invoke(null));
            show(() -> area.invoke("no shape"));
            show(() -> LOOKUP.findVirtual(holder, "label", methodType(String.class)).invoke(square));
            show(() -> LOOKUP.findVirtual(holder, "toString", methodType(String.class)).invoke(square));
        }
        show(() -> LOOKUP.findVirtual(Square.class, "initial", methodType(char.class)).invoke(square));
        show(() -> LOOKUP.findGetter(Square.class, "side", int.class).invoke(square));
        show(() -> LOOKUP.findStaticGetter(Square.class, "made", long.class).invoke());
        show(() -> LOOKUP.unreflect(Shape.class.getMethod("label")).invoke(square));
        show(() -> ((int[]) LOOKUP.findVirtual(int[].class, "clone", methodType(Object.class)).invoke(new int[4])).length);
        MethodHandle one = LOOKUP.findStatic(Lazy.class, "one", methodType(int.class));
        System.out.println("looked up");
        show(() -> (int) one.invokeExact());
        show(() -> (long) one.invokeExact());
        show(() -> MethodHandle.class.getMethod("invoke", Object[].class).invoke(one, (Object) new Object[0]));
        show(() -> LOOKUP.findStatic(Square.class, "area", methodType(double.class)));
        show(() -> LOOKUP.findVirtual(Square.class, "absent", methodType(void.class)));
        show(() -> LOOKUP.findGetter(Square.class, "made", long.class));
        show(() -> LOOKUP.findSetter(Point.class, "x", int.class));
        show(() -> LOOKUP.findGetter(String.class, "hash", int.class));
    }

    static void combinators() throws Throwable {
        MethodHandle mixed = LOOKUP.findStatic(MethodHandleCalls.class, "mixed",
                methodType(String.class, byte.class, long.class, Object.class, double.class, boolean.class, float.class));
        show(() -> mixed.invokeWithArguments((byte) -1, 2, "three", 4, true, 6));
        MethodHandle bound = MethodHandles.insertArguments(mixed, 1, 7L, List.of(8), 9.0);
        String last = null;
        // The JDK compiles a handle's own form once it is hot.
        for (int i = 0; i < 300; i++) {
            last = (String) MethodHandles.exactInvoker(bound.type()).invokeExact(bound, (byte) i, false, 0.5f);
        }
        System.out.println(last);
        MethodHandle divide = LOOKUP.findStatic(Math.class, "floorDiv", methodType(int.class, int.class, int.class));
        MethodHandle fallback = MethodHandles.dropArguments(MethodHandles.constant(int.class, -1), 0, ArithmeticException.class);
        MethodHandle safe = MethodHandles.catchException(divide, ArithmeticException.class, fallback);
        show(() -> MethodHandleProxies.asInterfaceInstance(IntBinaryOperator.class, safe).applyAsInt(1, 0));

        MutableCallSite site = new MutableCallSite(MethodHandles.constant(String.class, "first"));
        SwitchPoint point = new SwitchPoint();
        MethodHandle guarded = point.guardWithTest(site.dynamicInvoker(), MethodHandles.constant(String.class, "off"));
        show(() -> guarded.invoke());
        site.setTarget(MethodHandles.constant(String.class, "second"));
        show(() -> guarded.invoke());
        SwitchPoint.invalidateAll(new SwitchPoint[] {point});
        show(() -> guarded.invoke());
    }

    static void varHandles() throws Throwable {
        Square square = new Square(2);
        VarHandle side = LOOKUP.findVarHandle(Square.class, "side", int.class);
        show(() -> side.compareAndSet(square, 2, 5) + " " + side.getAndAdd(square, 2) + " " + square);
        show(() -> LOOKUP.findStaticVarHandle(Square.class, "made", long.class).getAndBitwiseOr(64L));
        show(() -> side.get("no square"));
        Object[] strings = new String[] {"a"};
        VarHandle element = MethodHandles.arrayElementVarHandle(Object[].class);
        show(() -> element.getAndSet(strings, 0, "b") + " " + strings[0]);
        show(() -> element.getAndSet(strings, 0, 1));
        show(() -> element.getVolatile(strings, 1));
        VarHandle view = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
        show(() -> view.get(new byte[] {9, 0, 0, 1, 2}, 1));
    }

    /** Recursion through small forms, some of which get compiled on the way. */
    static void endlessRecursion() {
        MethodHandle[] cell = {null};
        MethodHandle next = MethodHandles.insertArguments(MethodHandles.arrayElementGetter(MethodHandle[].class), 0, cell, 0);
        cell[0] = MethodHandles.foldArguments(MethodHandles.exactInvoker(methodType(void.class)), next);
        for (int i = 0; i < 10; i++) {
            show(() -> cell[0].invoke());
        }
    }

    public static void main(String[] args) throws Throwable {
        languageFeatures();
        directHandles();
        combinators();
        varHandles();
        endlessRecursion();
    }
}
