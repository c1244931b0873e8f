import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.file.Files;
import java.nio.file.Path;

/** Makes method handles, calls each until it is hot, and drops it. Prints the peak resident kilobytes after each fifth. */
public class HandleChurn {
    static int identity(int x) {
        return x;
    }

    public static void main(String[] args) throws Throwable {
        MethodHandle identity = MethodHandles.lookup().findStatic(HandleChurn.class, "identity", MethodType.methodType(int.class, int.class));
        int handles = Integer.parseInt(args[0]), calls = Integer.parseInt(args[1]);
        for (int i = 1; i <= handles; i++) {
            MethodHandle handle = MethodHandles.insertArguments(identity, 0, i);
            for (int call = 0; call < calls; call++) {
                if ((int) handle.invokeExact() != i) throw new AssertionError();
            }
            if (i % (handles / 5) != 0) continue;
            for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
                if (line.startsWith("VmHWM")) System.out.println(line.replaceAll("\\D", ""));
            }
        }
    }
}
