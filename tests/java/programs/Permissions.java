import java.security.AccessControlContext;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.security.ProtectionDomain;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/** The security manager sees the domains on the stack, down to a privileged call. */
@SuppressWarnings("removal")
public class Permissions {
    static void show(Callable<?> step) {
        try {
            System.out.println(step.call());
        } catch (Exception e) {
            System.out.println(e);
        }
    }

    static class Context extends SecurityManager {
        Object callers() {
            return java.util.List.of(getClassContext());
        }
    }

    public static void main(String[] args) {
        System.out.println(new Context().callers());
        AccessControlContext nothing = new AccessControlContext(new ProtectionDomain[] {new ProtectionDomain(null, null)});
        System.setSecurityManager(new SecurityManager());
        PrivilegedAction<String> granted = () -> System.getProperty("java.specification.version");
        show(granted::run);
        show(() -> System.getProperty("user.home"));
        show(() -> AccessController.doPrivileged(granted));
        show(() -> AccessController.doPrivileged(granted, nothing));
        show(() -> AccessController.doPrivileged((PrivilegedAction<String>) () -> AccessController.doPrivileged(granted), nothing));
        show(granted::run);
        show(() -> Class.forName("sun.misc.Unsafe"));
        // This provider's classes name one another in a restricted package.
        show(() -> java.security.Security.getProvider("SunPCSC").getName());

        FutureTask<String> inheriting = new FutureTask<>(granted::run);
        AccessController.doPrivileged((PrivilegedAction<Thread>) () -> new Thread(inheriting), nothing).start();
        show(inheriting::get);
    }
}
