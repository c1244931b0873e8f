import java.util.concurrent.CountDownLatch;

/** When classes are initialised, and which method a call selects. */
public class Initialization {
    static int note(String what) {
        System.out.println(what);
        return what.length();
    }

    interface Plain {
        int PLAIN = note("Plain");

        String name();
    }

    interface Base {
        int BASE = note("Base");

        default String name() {
            return "base " + secret();
        }

        private String secret() {
            return "secret";
        }
    }

    interface Derived extends Base {
        int DERIVED = note("Derived");

        @Override
        default String name() {
            return "derived of " + Base.super.name();
        }
    }

    abstract static class Parent implements Base {
        static final String CONSTANT = "constant";
        static int inherited = note("Parent");

        String own() {
            return "parent";
        }
    }

    static class Child extends Parent implements Derived {
        static int early = Child.late() + note("Child");
        static int late = 7;

        static int late() {
            return late;
        }

        @Override
        String own() {
            return "child of " + super.own();
        }
    }

    static class Other implements Plain {
        @Override
        public String name() {
            return "other";
        }
    }

    static final CountDownLatch STARTED = new CountDownLatch(1);

    /** Its initialiser runs {@link #read} first, which must not let another thread past the wait. */
    static class Slow {
        static int value;

        static {
            read();
            STARTED.countDown();
            try {
                Thread.sleep(100);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            value = 42;
        }
    }

    static int read() {
        return Slow.value;
    }

    public static void main(String[] args) throws InterruptedException {
        note(Child.CONSTANT + new Child[1].length + Child.class.getSimpleName());
        note("inherited " + Child.inherited);
        Parent child = new Child();
        note(child.name() + ", " + child.own() + ", " + Child.early + ", " + ((Base) child).name());
        note(((Plain) new Other()).name());
        note("" + Plain.PLAIN);

        Object[] things = {child, new Other(), new Child[0], new int[0][0], new Base[0][0], null};
        for (Object thing : things) {
            note((thing instanceof Base) + " " + (thing instanceof Parent) + " " + (thing instanceof Base[]) + " "
                + (thing instanceof Object[]) + " " + (thing instanceof Cloneable[]) + " " + (thing instanceof Object[][]));
        }

        Thread initializer = new Thread(Initialization::read);
        initializer.start();
        STARTED.await();
        note("slow " + read());
    }
}
