import java.io.File;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/** Starts a child JVM in each of the ways that its arguments name. Each child tells which machine it is. */
public class Forks {
    static final String JAVA = System.getProperty("java.home") + "/bin/java";
    static final String CLASS_PATH = System.getProperty("java.class.path");

    static String machine() {
        return System.getProperty("java.vm.name") + " on " + System.getProperty("sun.boot.library.path");
    }

    static ProcessBuilder java(String java, List<String> options, String... arguments) {
        List<String> command = new ArrayList<>(List.of(java));
        command.addAll(options);
        command.addAll(List.of("-cp", CLASS_PATH, "Forks"));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }

    static void run(ProcessBuilder child) throws Exception {
        int status = child.inheritIO().start().waitFor();
        if (status != 0) throw new AssertionError(child.command() + " ended with " + status);
    }

    /** As JMH does: the child gets this JVM's options, and sends its result to a socket. */
    static void forkBenchmark() throws Exception {
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            var options = new ArrayList<>(ManagementFactory.getRuntimeMXBean().getInputArguments());
            options.addAll(List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions"));
            var child = java(JAVA, options, "report");
            child.environment().put("PORT", Integer.toString(server.getLocalPort()));
            run(child);
            try (var link = server.accept()) {
                System.out.println(new ObjectInputStream(link.getInputStream()).readObject());
            }
        }
    }

    static void report() throws Exception {
        try (var link = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(System.getenv("PORT")));
                var out = new ObjectOutputStream(link.getOutputStream())) {
            var flags = ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class);
            out.writeObject(machine() + " under " + flags.getVMOption("Collector").getValue());
        }
    }

    static void relaunch() throws Exception {
        var own = ProcessHandle.current().info();
        var child = new ProcessBuilder(own.command().orElseThrow());
        child.command().addAll(List.of(own.arguments().orElseThrow()));
        child.environment().put("RELAUNCHED", "");
        run(child);
    }

    public static void main(String[] args) throws Exception {
        for (String way : System.getenv("RELAUNCHED") == null ? args : new String[] {"child"}) {
            switch (way) {
                case "child" -> System.out.println(machine());
                case "report" -> report();
                case "path" -> System.out.println(JAVA);
                case "home" -> run(java(JAVA, List.of(), "child"));
                case "grandchild" -> run(java(JAVA, List.of(), "home"));
                case "canonical" -> run(java(new File(JAVA).getCanonicalPath(), List.of(), "child"));
                case "command" -> run(java(ProcessHandle.current().info().command().orElseThrow(), List.of(), "child"));
                case "relaunch" -> relaunch();
                case "shell" -> run(new ProcessBuilder("/bin/sh", "-c", "\"$0\" -cp \"$1\" Forks child", JAVA, CLASS_PATH));
                case "bare" -> {
                    var child = java(JAVA, List.of(), "child");
                    child.environment().clear();
                    run(child);
                }
                case "benchmark" -> forkBenchmark();
                default -> throw new IllegalArgumentException(way);
            }
        }
    }
}
