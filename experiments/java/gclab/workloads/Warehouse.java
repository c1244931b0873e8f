package gclab.workloads;

import java.io.File;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Loads sales into an in-memory Derby database, and then has several threads ask for totals by joins
 * and groups. The driver keeps its own totals, which every answer must match.
 */
public final class Warehouse extends Application {
    private static final String URL = "jdbc:derby:memory:warehouse";
    /** The SQL state of the exception by which Derby says that it has dropped a database. */
    private static final String DROPPED = "08006";
    private static final int PRODUCTS = 1000;
    private static final int DAYS = 365;
    private static final int DAYS_IN_A_REPORT = 14;
    private static final int BATCH = 500;
    private static final String REPORT = "select p.name, sum(s.units * p.price) as revenue, max(s.note)"
            + " from sale s join product p on p.id = s.product where s.sold >= ? and s.sold < ?"
            + " group by p.name order by revenue desc, p.name";

    /** Fills the tables, and returns the revenue of each day. */
    private long[] load(Connection connection) throws SQLException {
        Dice dice = new Dice(number("seed"));
        int[] prices = new int[PRODUCTS];
        long[] revenues = new long[DAYS];
        try (PreparedStatement product = connection.prepareStatement("insert into product values (?, ?, ?)");
                PreparedStatement sale = connection.prepareStatement("insert into sale values (?, ?, ?, ?, ?)")) {
            for (int id = 0; id < PRODUCTS; id++) {
                prices[id] = 1 + dice.below(500);
                bind(product, id, "product " + id, prices[id]).addBatch();
            }
            product.executeBatch();
            int sales = count("scale") == 0 ? BATCH : 24 * BATCH;
            for (int id = 0; id < sales; id++) {
                int item = dice.below(PRODUCTS);
                int day = dice.below(DAYS);
                int units = 1 + dice.below(9);
                revenues[day] += units * prices[item];
                StringBuilder note = new StringBuilder("customer " + dice.below(10_000));
                for (int unit = 0; unit < units; unit++) note.append(", serial number ").append(dice.below(1_000_000_000));
                bind(sale, id, item, day, units, note.toString()).addBatch();
                if ((id + 1) % BATCH == 0) {
                    sale.executeBatch();
                    connection.commit();
                }
            }
        }
        return revenues;
    }

    private static PreparedStatement bind(PreparedStatement statement, Object... values) throws SQLException {
        for (int i = 0; i < values.length; i++) statement.setObject(i + 1, values[i]);
        return statement;
    }

    private long report(int thread, long[] revenues) throws SQLException {
        Dice dice = new Dice(number("seed") * THREADS + thread);
        long sum = 0;
        try (Connection connection = DriverManager.getConnection(URL);
                PreparedStatement query = connection.prepareStatement(REPORT)) {
            for (int left = sized(1, 28); left > 0; left--) {
                int first = dice.below(DAYS - DAYS_IN_A_REPORT);
                long missing = 0;
                for (int day = first; day < first + DAYS_IN_A_REPORT; day++) missing += revenues[day];
                try (ResultSet rows = bind(query, first, first + DAYS_IN_A_REPORT).executeQuery()) {
                    while (rows.next()) {
                        missing -= rows.getLong(2);
                        sum = 31 * sum + checksum(rows.getString(1) + " " + rows.getLong(2) + " " + rows.getString(3));
                    }
                }
                check(missing == 0, "a report's revenue is not that of its days");
            }
        }
        return sum;
    }

    private static void drop() throws SQLException {
        try {
            DriverManager.getConnection(URL + ";drop=true").close();
        } catch (SQLException outcome) {
            if (!DROPPED.equals(outcome.getSQLState())) throw outcome;
        }
    }

    @Override
    long iterate(File folder) throws Exception {
        long[] revenues;
        try (Connection connection = DriverManager.getConnection(URL + ";create=true");
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.execute("create table product (id int primary key, name varchar(20), price int)");
            statement.execute("create table sale (id int primary key, product int, sold int, units int, note varchar(300))");
            statement.execute("create index by_day on sale (sold)");
            revenues = load(connection);
            connection.commit();
        }
        long sum = onThreads(THREADS, thread -> report(thread, revenues));
        drop();
        return sum;
    }

    /** Where Derby's log goes, which would otherwise be a file in the working directory. */
    public static OutputStream log() {
        return OutputStream.nullOutputStream();
    }

    public static void main(String[] arguments) throws Exception {
        System.setProperty("derby.stream.error.method", Warehouse.class.getName() + ".log");
        // Statistics that are gathered in the background would make a query's plan depend on the schedule.
        System.setProperty("derby.storage.indexStats.auto", "false");
        new Warehouse().start(arguments);
    }
}
