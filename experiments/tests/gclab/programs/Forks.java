import java.nio.file.Files;
import java.nio.file.Path;

/** Programs that start other processes, as JMH, Gradle and Surefire do. The argument chooses one. */
public class Forks {
    static Object sink;

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "parent" -> {
                String java = System.getProperty("java.home") + "/bin/java";
                new ProcessBuilder(java, "-cp", ".", "Forks", "child").inheritIO().start().waitFor();
            }
            case "child" -> {
                for (int i = 0; i < 2_000_000; i++) sink = new byte[100];
                System.out.println("work ran on " + System.getProperty("java.vm.name"));
            }
            case "tool" -> new ProcessBuilder("true").start().waitFor();
            case "waits" -> {
                // One child stays in the run's process group, and the other leaves it as a daemon does.
                long near = new ProcessBuilder("sleep", "600").start().pid();
                long far = new ProcessBuilder("setsid", "sleep", "600").start().pid();
                Files.writeString(Path.of("pids.part"), ProcessHandle.current().pid() + " " + near + " " + far);
                Path.of("pids.part").toFile().renameTo(Path.of("pids").toFile());
                while (!Files.exists(Path.of("go"))) Thread.sleep(10);
            }
            default -> throw new IllegalArgumentException(arguments[0]);
        }
    }
}
