import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/** What benchmark harnesses and size estimators ask of the beans. The arguments name flags to print. */
public class MachineBeans {
    public static void main(String[] args) throws Exception {
        var flags = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String name : args) System.out.println(name + "=" + flags.getVMOption(name).getValue());

        var server = ManagementFactory.getPlatformMBeanServer();
        for (var bean : server.queryNames(null, null)) {
            for (var attribute : server.getMBeanInfo(bean).getAttributes()) {
                try {
                    server.getAttribute(bean, attribute.getName());
                } catch (RuntimeException e) {
                    // The specification makes some attributes optional.
                    if (!(e.getCause() instanceof UnsupportedOperationException cause)) throw e;
                    if (String.valueOf(cause.getMessage()).contains("gclab")) throw e;
                }
            }
        }
        var compiler = ManagementFactory.getCompilationMXBean();
        System.out.println(compiler == null ? "no compiler" : "compiled " + (compiler.getTotalCompilationTime() > 0));
    }
}
