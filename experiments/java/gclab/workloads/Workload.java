package gclab.workloads;

import java.io.BufferedWriter;
import java.io.FileInputStream;
import java.io.FileWriter;
import java.io.IOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/**
 * What every bundled workload has in common. Its arguments are {@code name=value} words, and its
 * last line of output is a checksum that depends on those alone.
 */
abstract class Workload {
    private final Map<String, String> parameters = new HashMap<>();

    /** The latencies of the last iteration in nanoseconds, if it served requests. */
    long[] latencies = {};

    /** Does the work once, checks it, and returns its checksum. */
    abstract long iterate() throws Exception;

    final void start(String[] arguments) throws Exception {
        parameters.put("seed", "1");
        for (String argument : arguments) {
            int equals = argument.indexOf('=');
            check(equals > 0, "arguments are name=value words");
            parameters.put(argument.substring(0, equals), argument.substring(equals + 1));
        }
        String warmedUp = "";
        if (number("warmup") > 0) {
            for (long left = number("warmup"); left > 0; left--) iterate();
            System.gc();
            warmedUp = measureLine();
        }
        long checksum = iterate();
        handIn(warmedUp);
        System.out.println("result " + Long.toHexString(checksum));
    }

    /** The line that tells the harness the time, and the CPU time used so far. */
    private static String measureLine() throws IOException {
        String status;
        try (FileInputStream in = new FileInputStream("/proc/self/stat")) {
            status = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        String[] fields = status.substring(status.lastIndexOf(')') + 2).split(" ");
        // User and system time, in hundredths of a second.
        long cpuMillis = 10 * (Long.parseLong(fields[11]) + Long.parseLong(fields[12]));
        Instant now = Instant.now();
        return "measure " + (now.getEpochSecond() * 1_000_000 + now.getNano() / 1000) + " " + cpuMillis + "\n";
    }

    private void handIn(String warmedUp) throws IOException {
        String path = System.getProperty("gclab.latencies");
        if (path == null) return;
        try (Writer out = new BufferedWriter(new FileWriter(path))) {
            out.write(warmedUp);
            for (long latency : latencies) {
                out.write(Long.toString(latency));
                out.write('\n');
            }
        }
    }

    final String word(String name) {
        String value = parameters.get(name);
        if (value == null) throw new IllegalArgumentException("the argument " + name + "=VALUE is missing");
        return value;
    }

    final long number(String name) {
        return Long.parseLong(word(name));
    }

    final int count(String name) {
        return Math.toIntExact(number(name));
    }

    /** How many items of {@code bytes} each make up {@code size}; at least one. */
    static int itemsIn(long size, int bytes) {
        return Math.toIntExact(Math.max(1, size / bytes));
    }

    static void check(boolean holds, String otherwise) {
        if (!holds) throw new IllegalStateException(otherwise);
    }

    /** An array of at least one element whose ends carry {@code stamp}. */
    static long[] stamped(int length, long stamp) {
        long[] array = new long[length];
        array[0] = array[length - 1] = stamp;
        return array;
    }

    /** Checks an array's ends, and returns its length. */
    static int checked(long[] array, long stamp) {
        if (array[0] != stamp || array[array.length - 1] != stamp) throw new IllegalStateException("an array has been damaged");
        return array.length;
    }

    /** One thread's part of some work. */
    interface Part {
        long run(int thread) throws Exception;
    }

    /** Runs a part on each of {@code count} threads, and returns the sum of their results. */
    static long onThreads(int count, Part part) throws InterruptedException {
        long[] results = new long[count];
        Thread[] threads = new Thread[count];
        for (int index = 0; index < count; index++) {
            int thread = index;
            threads[thread] = new Thread() {
                @Override
                public void run() {
                    try {
                        results[thread] = part.run(thread);
                    } catch (Throwable failure) {
                        abort(failure);
                    }
                }
            };
            threads[thread].start();
        }
        long sum = 0;
        for (int thread = 0; thread < count; thread++) {
            threads[thread].join();
            sum += results[thread];
        }
        return sum;
    }

    private static final byte[] OUT_OF_MEMORY = "java.lang.OutOfMemoryError\n".getBytes(StandardCharsets.ISO_8859_1);
    private static final Runtime RUNTIME = Runtime.getRuntime();

    /** Ends the process, since other threads may be waiting for the one that failed. */
    private static void abort(Throwable failure) {
        try {
            // A full heap may have no room for a stack trace.
            if (failure instanceof OutOfMemoryError) System.err.write(OUT_OF_MEMORY, 0, OUT_OF_MEMORY.length);
            failure.printStackTrace();
        } finally {
            RUNTIME.halt(1);
        }
    }

    /** Random numbers that cost an interpreter only a few instructions, and take no lock. */
    static final class Dice {
        private long state;

        Dice(long seed) {
            state = (seed + 1) * 0x9e3779b97f4a7c15L;
        }

        /** A number from 0 up to, and not including, {@code bound}. */
        int below(int bound) {
            state = state * 6364136223846793005L + 1442695040888963407L;
            return (int) ((state >>> 33) * bound >>> 31);
        }
    }
}
