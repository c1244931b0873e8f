package gclab.workloads;

import java.io.File;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Bank transfers on an in-memory H2 database, followed by sorts and joins. Each thread writes only
 * to its own branch's rows, so the final tables do not depend on the schedule.
 */
public final class Bank extends Application implements Workload.Part {
    private static final String URL = "jdbc:h2:mem:bank;LOCK_TIMEOUT=600000";
    private static final int OPENING_BALANCE = 1000;
    private static final String[] QUERIES = {
        "select * from account order by id",
        "select * from history order by note, id",
        "select holder, count(*), sum(amount) from account a join history h on h.payer = a.id group by holder order by holder",
    };

    private int accountsPerBranch() {
        return Math.min(2000, sized(20, 3000));
    }

    /** Runs one branch, and returns the number of transfers that it committed. */
    @Override
    public long run(int branch) throws SQLException {
        int transfers = sized(20, 3000);
        int accounts = accountsPerBranch();
        int first = branch * accounts;
        Dice dice = new Dice(number("seed") * THREADS + branch);
        long committed = 0;
        try (Connection connection = DriverManager.getConnection(URL, "sa", "")) {
            connection.setAutoCommit(false);
            PreparedStatement open = connection.prepareStatement("insert into account values (?, ?, ?)");
            PreparedStatement move = connection.prepareStatement("update account set balance = balance + ? where id = ?");
            PreparedStatement log = connection.prepareStatement("insert into history values (?, ?, ?, ?)");
            for (int i = 0; i < accounts; i++) update(open, first + i, "owner " + dice.below(500), OPENING_BALANCE);
            connection.commit();
            for (int i = 0; i < transfers; i++) {
                int from = first + dice.below(accounts);
                int to = first + dice.below(accounts);
                int amount = dice.below(100);
                update(move, -amount, from);
                update(move, amount, to);
                update(log, branch * transfers + i, from, amount, "transfer " + i + " to " + to);
                if (i % 10 == 9) {
                    connection.rollback();
                } else {
                    connection.commit();
                    committed++;
                }
            }
        }
        return committed;
    }

    private static void update(PreparedStatement statement, Object... values) throws SQLException {
        for (int i = 0; i < values.length; i++) statement.setObject(i + 1, values[i]);
        check(statement.executeUpdate() == 1, "an update did not change one row");
    }

    private static long single(Statement statement, String query) throws SQLException {
        ResultSet rows = statement.executeQuery(query);
        rows.next();
        return rows.getLong(1);
    }

    @Override
    long iterate(File folder) throws Exception {
        try (Connection connection = DriverManager.getConnection(URL, "sa", "")) {
            Statement statement = connection.createStatement();
            statement.execute("create table account (id int primary key, holder varchar(20), balance int)");
            statement.execute("create table history (id int primary key, payer int, amount int, note varchar(40))");
            statement.execute("create index by_payer on history (payer)");
            long committed = onThreads(THREADS, this);
            check(single(statement, "select count(*) from history") == committed, "transfers have been lost");
            long money = (long) THREADS * accountsPerBranch() * OPENING_BALANCE;
            check(single(statement, "select sum(balance) from account") == money, "money has been lost");
            long sum = 0;
            for (String query : QUERIES) {
                ResultSet rows = statement.executeQuery(query);
                int columns = rows.getMetaData().getColumnCount();
                while (rows.next()) {
                    for (int column = 1; column <= columns; column++) sum = 31 * sum + rows.getString(column).hashCode();
                }
            }
            return sum;
        }
    }

    public static void main(String[] arguments) throws Exception {
        new Bank().start(arguments);
    }
}
