/** Tells which machine a process of the build runs on. */
public class Machine {
    public static void tell(String role) {
        System.out.println(role + " runs on " + System.getProperty("java.vm.name"));
    }

    public static void main(String[] args) {
        tell("program");
    }
}
