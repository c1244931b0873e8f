import java.lang.invoke.MethodType;
import jdk.incubator.foreign.CLinker;
import jdk.incubator.foreign.FunctionDescriptor;
import jdk.incubator.foreign.MemoryAccess;
import jdk.incubator.foreign.MemorySegment;
import jdk.incubator.foreign.ResourceScope;

/** What only Java 17 has. With an argument, it uses the foreign linker. */
public class Features {
    public static void main(String[] args) {
        if (args.length > 0) {
            CLinker.getInstance().downcallHandle(MethodType.methodType(int.class), FunctionDescriptor.of(CLinker.C_INT));
        }
        try (var scope = ResourceScope.newSharedScope()) {
            var segment = MemorySegment.allocateNative(16, scope);
            MemoryAccess.setLongAtIndex(segment, 1, 7);
            System.out.println("segment " + MemoryAccess.getLongAtOffset(segment, 8));
        }
    }
}
