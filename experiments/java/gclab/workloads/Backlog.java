package gclab.workloads;

/**
 * A linked queue whose backlog swells and drains. It can only be traced one message after another,
 * and a dead message in the old generation keeps all later ones alive through young collections.
 */
public final class Backlog extends Divided {
    private static final int MEAN_WORDS = 12;
    private static final int MESSAGE_BYTES = 8 * MEAN_WORDS + 40;

    private static final class Message {
        final long[] body;
        Message next;

        Message(long[] body) {
            this.body = body;
        }
    }

    @Override
    long work(Dice dice, long live, long allocate) {
        int longest = itemsIn(live, MESSAGE_BYTES);
        long total = itemsIn(allocate, MESSAGE_BYTES);
        Message head = new Message(null);
        Message tail = head;
        long sent = 0;
        long received = 0;
        long words = 0;
        for (int backlog = longest; received < total; backlog = 1 + dice.below(longest)) {
            // Messages flow for a while at each length of the backlog.
            for (long until = Math.min(total, sent + longest); sent < until || sent == total && received < total; ) {
                if (sent < total && sent - received < backlog) {
                    tail = tail.next = new Message(stamped(1 + dice.below(2 * MEAN_WORDS), sent++));
                } else {
                    head = head.next;
                    words += checked(head.body, received++);
                }
            }
        }
        check(head == tail, "the queue holds more than was sent");
        return words;
    }

    public static void main(String[] arguments) throws Exception {
        new Backlog().start(arguments);
    }
}
