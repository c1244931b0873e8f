package java8;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/** Lambdas, method handles, interface methods with bodies and type annotations. */
public interface Functions extends Comparator<String> {
    @Target(ElementType.TYPE_USE)
    @Retention(RetentionPolicy.RUNTIME)
    @interface Checked {}

    static Supplier<List<@Checked String>> lists() {
        return ArrayList::new;
    }

    @Override
    default int compare(String a, String b) {
        LongFunction<Class<?>> pick = n -> n > a.length() ? int[].class : reversed().getClass();
        return Comparator.comparing(String::length).compare(pick.apply(2).getName(), b);
    }

    final class Backwards implements Functions {
        @Checked List<String> seen = lists().get();

        @Override
        public int compare(String a, String b) {
            seen.forEach(System.out::println);
            seen.removeIf(seen::contains);
            return Functions.super.compare(b, a);
        }
    }
}
