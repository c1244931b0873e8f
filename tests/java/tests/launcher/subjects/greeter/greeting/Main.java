package greeting;

/** Tells what the module options have done. */
public class Main {
    public static void main(String[] args) {
        Module own = Main.class.getModule();
        boolean open = Object.class.getModule().isOpen("java.lang", own);
        boolean added = ModuleLayer.boot().findModule("java.se").isPresent();
        System.out.println(own.getName() + " " + args[0] + " " + open + " " + added);
    }
}
