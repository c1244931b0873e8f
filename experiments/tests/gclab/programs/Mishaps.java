import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Programs that exit with zero whether or not they have done their work. The argument chooses one. */
public class Mishaps {
    static Object nothing;

    /** Needs a heap of 40 MB. */
    static void work() {
        List<byte[]> kept = new ArrayList<>();
        for (int i = 0; i < 4000; i++) kept.add(new byte[10_000]);
        System.out.println("work done");
    }

    /** Prints more on each stream than a record keeps. */
    static void chatter() {
        String text = "INFO an ordinary line of an ordinary server's log\n".repeat(400);
        System.out.print(text);
        System.err.print(text);
    }

    static void onThread(Runnable work) throws InterruptedException {
        Thread thread = new Thread(work);
        thread.start();
        thread.join();
    }

    /** Stands in for a collector that damages the heap. */
    static boolean isUnderG1() {
        return ManagementFactory.getGarbageCollectorMXBeans().get(0).getName().contains("G1");
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "quiet" -> onThread(Mishaps::work);
            case "chatty" -> {
                chatter();
                onThread(Mishaps::work);
                chatter();
            }
            case "pool" -> {
                ExecutorService pool = Executors.newFixedThreadPool(1);
                pool.submit(Mishaps::work);
                pool.shutdown();
                pool.awaitTermination(1, TimeUnit.HOURS);
            }
            case "caught" -> {
                try {
                    work();
                } catch (OutOfMemoryError error) {
                    System.out.println("gave up");
                }
            }
            case "dies" -> {
                chatter();
                onThread(() -> nothing.toString());
                chatter();
            }
            case "dies-silently" -> {
                Thread.setDefaultUncaughtExceptionHandler((thread, exception) -> {});
                onThread(() -> nothing.toString());
            }
            case "quotes" -> System.out.println("Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space");
            case "dies-under-g1" -> onThread(() -> System.out.println(isUnderG1() ? nothing.toString() : "answer 42"));
            case "differs-under-g1" -> System.out.println(isUnderG1() ? "answer 421" : "answer 42");
            default -> throw new IllegalArgumentException(arguments[0]);
        }
    }
}
