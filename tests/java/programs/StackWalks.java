import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;

/** What a thread can learn of its own stack and of another's. */
public class StackWalks {
    static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    static class Callee {
        static Class<?> caller() {
            return WALKER.getCallerClass();
        }
    }

    static List<String> descend(int depth) {
        if (depth > 0) {
            return descend(depth - 1);
        }
        // A walk inside a walk must not disturb the outer one's later batches.
        return WALKER.walk(frames -> frames.map(frame -> frame + "/" + WALKER.walk(Stream::findFirst).isPresent()).toList());
    }

    static void await(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Throwable {
        System.out.println(Thread.activeCount());
        List<String> frames = descend(70);
        System.out.println(frames.size() + " " + frames.stream().distinct().toList());
        WALKER.forEach(frame -> System.out.println(frame.getMethodType() + " " + frame.getByteCodeIndex()));
        System.out.println(Callee.caller());
        System.out.println(Callee.class.getDeclaredMethod("caller").invoke(null));
        System.out.println(MethodHandles.lookup().findStatic(Callee.class, "caller", MethodType.methodType(Class.class)).invoke());

        try {
            List.of("x").forEach(Integer::parseInt);
        } catch (NumberFormatException e) {
            e.printStackTrace(System.out);
            System.out.println(e.getStackTrace()[0].getModuleVersion());
        }

        CountDownLatch latch = new CountDownLatch(1);
        Thread waiter = new Thread(() -> await(latch));
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        Stream.of(waiter.getStackTrace()).filter(frame -> !frame.getClassName().contains("$$")).forEach(System.out::println);
        latch.countDown();
        waiter.join();
        System.out.println(waiter.getStackTrace().length);
    }
}
