/** Runs in the build tool's test worker. */
public class MachineTest {
    @org.junit.Test
    public void isGclab() {
        Machine.tell("test");
        org.junit.Assert.assertEquals("gclab", System.getProperty("java.vm.vendor"));
    }
}
