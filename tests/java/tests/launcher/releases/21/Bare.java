/** The barest main method: of an instance, and without parameters. */
class Bare {
    void main() {
        System.out.println("bare");
    }
}
