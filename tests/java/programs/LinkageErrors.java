import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup.ClassOption;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Predicate;

/**
 * Classes that were compiled against one version of another and meet a second. A class named {@code XxxOld}
 * is loaded from the class file of {@code XxxNew}.
 */
public class LinkageErrors {
    public static class MembersOld {
        public int gone, turnsStatic, turnsPrivate, turnsFinal;

        public void gone() {}

        public void turnsStatic() {}

        public void turnsProtected() {}
    }

    public static class MembersNew {
        public static int turnsStatic;
        private int turnsPrivate;
        public final int turnsFinal = 0;

        public static void turnsStatic() {}

        protected void turnsProtected() {}
    }

    public static class KindOld {}

    public interface KindNew {}

    public static class FinalOld {}

    public static final class FinalNew {}

    public static class SealedOld {}

    public static sealed class SealedNew {}

    public static final class Permitted extends SealedNew {}

    public static class SecretOld {}

    static class SecretNew {}

    public static class CircleOld {}

    public static class CircleNew extends Circular {}

    public static class Circular extends CircleOld {}

    public interface FirstOld {}

    public interface FirstNew {
        default void both() {}
    }

    public interface Second {
        default void both() {}
    }

    public interface GrowsOld {}

    public interface GrowsNew extends Runnable {}

    public static class AbsentOld {}

    public static class ExtendsFinal extends FinalOld {}

    public static class ExtendsSealed extends SealedOld {}

    public static class ExtendsInterface extends KindOld {}

    public static class Implementor implements FirstOld, Second, GrowsOld {}

    public static class Failing {
        public static int value = Integer.parseInt("x");
    }

    /** Runs in a loader of its own, and so in another run-time package than the classes that it uses. */
    public static class Uses implements Callable<List<Runnable>> {
        @Override
        public List<Runnable> call() {
            MembersOld members = new MembersOld();
            return List.of(
                    () -> members.gone++, () -> members.turnsStatic++, () -> members.turnsPrivate++,
                    () -> members.turnsFinal++, () -> members.gone(), () -> members.turnsStatic(),
                    () -> members.turnsProtected(), () -> new KindOld(), () -> new SecretOld(),
                    () -> new ExtendsFinal(), () -> new ExtendsSealed(), () -> new ExtendsInterface(),
                    () -> new Circular(), () -> new Implementor().both(), () -> ((Runnable) new Implementor()).run(),
                    () -> new AbsentOld(), () -> Failing.value++, () -> ((Runnable) members::gone).run());
        }
    }

    public static class Token {}

    public static class Giver {
        public static Token held;

        public static Token give() {
            return new Token();
        }

        public void take(Token token) {}
    }

    public static class CallsAfterLoading implements Runnable {
        @Override
        public void run() {
            new Token();
            Giver.give();
        }
    }

    public static class LoadsAfterReading implements Runnable {
        @Override
        public void run() {
            Object held = Giver.held;
            new Token();
        }
    }

    public static class Overrides extends Giver implements Runnable {
        @Override
        public void take(Token token) {}

        @Override
        public void run() {
            new Token();
        }
    }

    static class Peeks implements Runnable {
        @Override
        public void run() {
            secret++;
        }
    }

    private static int secret;

    static byte[] classFile(String name) {
        try (InputStream in = LinkageErrors.class.getResourceAsStream(name + ".class")) {
            return in == null ? null : in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Defines the classes that it is told to, and leaves the rest to its parent. */
    static class Definer extends ClassLoader {
        private final Predicate<String> own;

        Definer(ClassLoader parent, Predicate<String> own) {
            super(parent);
            this.own = own;
        }

        Class<?> define(String name, byte[] bytes) {
            return defineClass(name, bytes, 0, bytes.length);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!own.test(name) || findLoadedClass(name) != null) {
                return super.loadClass(name, resolve);
            }
            String source = name.replaceAll("Old$", "New");
            byte[] bytes = classFile(source);
            if (bytes == null) {
                throw new ClassNotFoundException(name);
            }
            String renamed = new String(bytes, StandardCharsets.ISO_8859_1).replace(source, name);
            return define(name, renamed.getBytes(StandardCharsets.ISO_8859_1));
        }
    }

    static void show(Callable<?> step) {
        try {
            System.out.println(step.call());
        } catch (Exception | LinkageError e) {
            System.out.println(e.getClass().getName() + (e.getCause() == null ? "" : " from " + e.getCause().getClass()));
        }
    }

    static Object run(Object runnable) {
        ((Runnable) runnable).run();
        return "ran";
    }

    static Object instance(Class<?> c) throws ReflectiveOperationException {
        var constructor = c.getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }

    public static void main(String[] args) throws Exception {
        ClassLoader application = LinkageErrors.class.getClassLoader();
        ClassLoader changed = new Definer(application, name -> name.startsWith("LinkageErrors"));
        Class<?> uses = new Definer(changed, name -> name.endsWith("Uses")).loadClass(Uses.class.getName());
        for (Object use : (List<?>) ((Callable<?>) instance(uses)).call()) {
            show(() -> run(use));
            show(() -> run(use));
        }

        Giver.give();
        for (Class<?> user : List.of(CallsAfterLoading.class, LoadsAfterReading.class, Overrides.class)) {
            for (List<String> own : List.of(List.of(user.getName()), List.of(user.getName(), Token.class.getName()))) {
                show(() -> run(instance(new Definer(application, own::contains).loadClass(user.getName()))));
            }
        }

        byte[] peeks = classFile(Peeks.class.getName());
        Definer definer = new Definer(application, name -> false);
        show(() -> run(instance(definer.define(null, peeks))));
        show(() -> definer.define(null, peeks));
        show(() -> definer.define("Other", peeks));
        show(() -> definer.define(null, java.util.Arrays.copyOf(peeks, 40)));
        for (ClassOption[] options : new ClassOption[][] {{}, {ClassOption.NESTMATE}}) {
            Class<?> hidden = MethodHandles.lookup().defineHiddenClass(peeks, true, options).lookupClass();
            show(() -> Map.entry(hidden.getName().replaceAll("0x\\p{XDigit}+", ""), hidden.getNestHost() == hidden));
            show(() -> Class.forName(hidden.getName()));
            show(() -> run(instance(hidden)));
        }
    }
}
