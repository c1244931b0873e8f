/** Prints each argument with the system property of that name, and whether assertions are on. */
public class Echo {
    public static void main(String[] args) {
        for (String key : args) System.out.println(key + "=" + System.getProperties().get(key));
        System.out.println("assertions " + Echo.class.desiredAssertionStatus());
        System.out.println("system " + String.class.desiredAssertionStatus());
    }
}
