import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** Core reflection: what classes tell, and calls, arrays and proxies made through it. */
public class Reflecting {
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE_USE, ElementType.METHOD, ElementType.PARAMETER, ElementType.RECORD_COMPONENT})
    @interface Tag {
        long value() default 7;

        String[] words() default {"a", "b"};

        Class<?> kind() default int[].class;
    }

    sealed interface Tree permits Leaf, Fork {}

    record Leaf<T>(@Tag(1) List<T> items, int size) implements Tree {}

    @Tag(value = 2, words = "fork")
    protected static final class Fork implements Tree {
        private static volatile double weight = 1.5;

        private Fork(long seed) throws java.io.IOException {
            if (seed < 0) {
                throw new java.io.IOException("negative");
            }
        }

        @Tag(3)
        static String widen(@Tag(4) short s, long l, float f, double d) {
            return s + " " + l + " " + f + " " + d;
        }
    }

    static void show(Callable<?> step) {
        try {
            Object result = step.call();
            System.out.println(result instanceof Object[] array ? Arrays.deepToString(array) : result);
        } catch (Exception e) {
            System.out.println(e + (e.getCause() == null ? "" : " from " + e.getCause()));
        }
    }

    static Object sorted(Object[] members) {
        return Stream.of(members).map(Object::toString).sorted().toList();
    }

    static void describe(Class<?> c) {
        show(() -> c.toGenericString() + " " + c.getModifiers() + " " + c.getSimpleName() + " " + c.getModule().getName());
        show(() -> new Object[] {c.getSuperclass(), c.getInterfaces(), c.getDeclaringClass(), c.getEnclosingMethod()});
        show(() -> new Object[] {c.getNestHost(), c.getPermittedSubclasses(), c.getRecordComponents(), c.getAnnotations()});
        show(() -> sorted(c.getDeclaredFields()) + " " + sorted(c.getDeclaredConstructors()) + sorted(c.getDeclaredMethods()));
    }

    static void calls() throws Exception {
        Method widen = Fork.class.getDeclaredMethod("widen", short.class, long.class, float.class, double.class);
        show(() -> new Object[] {widen.getAnnotations(), widen.getParameterAnnotations(), widen.getAnnotatedReturnType()});
        show(() -> widen.invoke(null, (byte) -1, 'a', 1L << 40, 0.1f));
        show(() -> widen.invoke(null, 'a', 1, 1, 1));
        show(() -> widen.invoke(null, (short) 1, true, 1, 1));
        show(() -> widen.invoke(null, null, 1, 1, 1));
        show(() -> widen.invoke(null));
        Method size = List.class.getMethod("size");
        show(() -> size.invoke("no list"));
        Constructor<Fork> fork = Fork.class.getDeclaredConstructor(long.class);
        show(() -> fork.newInstance(-1));
        int total = 0;
        // The JDK replaces the machine's accessor with a generated one after some calls.
        for (int i = 0; i < 40; i++) {
            total += (int) size.invoke(List.of(fork.newInstance(i)));
        }
        System.out.println(total);
        show(() -> Fork.class.getDeclaredField("weight").get(null));
        Field component = Leaf.class.getDeclaredField("size");
        component.setAccessible(true);
        show(() -> {
            component.set(new Leaf<>(List.of(), 0), 1);
            return "changed a record";
        });
        show(() -> Leaf.class.getRecordComponents()[0].getAnnotatedType());
        Object proxy = Proxy.newProxyInstance(Reflecting.class.getClassLoader(), new Class<?>[] {Comparable.class},
                (self, method, arguments) -> method.getName().length());
        show(() -> Comparable.class.getMethod("compareTo", Object.class).invoke(proxy, "x"));
    }

    static void arrays() {
        show(() -> Array.newInstance(int.class, 2, 3));
        show(() -> Array.newInstance(String[].class, 1).getClass());
        show(() -> Array.newInstance(void.class, 1));
        show(() -> Array.newInstance(int.class, -1));
        show(() -> Array.getDouble(new char[] {'a'}, 0));
        show(() -> Array.getInt(new long[1], 0));
        show(() -> Array.getInt(new Integer[1], 0));
        show(() -> Array.get(new boolean[1], 1));
        show(() -> Array.getLength("no array"));
        for (Object array : List.of(new float[1], new byte[1], new Number[1], new String[1])) {
            show(() -> {
                Array.set(array, 0, (short) 300);
                return Array.get(array, 0);
            });
        }
    }

    public static void main(String[] args) throws Exception {
        class Local {}
        Stream.of(Tree.class, Leaf.class, Fork.class, Fork[][].class, int.class, Local.class).forEach(Reflecting::describe);
        show(() -> sorted(Reflecting.class.getNestMembers()) + " " + sorted(Reflecting.class.getDeclaredClasses()));
        for (String name : List.of("[[I", "[Ljava.lang.String;", "int", "java/lang/String", "[V", "", "a..b", "[LAbsent;")) {
            show(() -> Class.forName(name));
        }
        calls();
        arrays();
    }
}
