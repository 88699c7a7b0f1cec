// Runs each check on a connection of its own, and prints the names of those that pass.
// The argument is a URL whose schema holds the table `orders` of conftest.py.
import java.io.StringReader;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.sql.*;
import java.time.*;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.postgresql.PGConnection;

public class JdbcChecks {
    public static void main(String[] arguments) throws Exception {
        Method[] methods = JdbcChecks.class.getDeclaredMethods();
        Arrays.sort(methods, Comparator.comparing(Method::getName));
        int status = 0;
        for (Method method : methods) {
            if (!method.getName().startsWith("check")) continue;
            try (Connection db = DriverManager.getConnection(arguments[0])) {
                method.invoke(null, db);
                System.out.println(method.getName());
            } catch (InvocationTargetException failure) {
                System.err.println(method.getName() + ": " + failure.getCause());
                status = 1;
            }
        }
        System.exit(status);
    }

    static void expect(Object wanted, Object found) {
        if (!Objects.deepEquals(wanted, found))
            throw new AssertionError("expected " + wanted + ", found " + found);
    }

    interface Action {
        void run() throws SQLException;
    }

    static void expectFailure(String sqlstate, Action action) {
        try {
            action.run();
        } catch (SQLException failure) {
            expect(sqlstate, failure.getSQLState());
            return;
        }
        throw new AssertionError("expected " + sqlstate + ", found no error");
    }

    // Each row's values of the columns, with spaces between them.
    static List<String> rows(ResultSet result, String... columns) throws SQLException {
        List<String> rows = new ArrayList<>();
        while (result.next()) {
            List<String> cells = new ArrayList<>();
            for (String column : columns) cells.add(result.getString(column));
            rows.add(String.join(" ", cells));
        }
        return rows;
    }

    static List<String> ids(Connection db) throws SQLException {
        return rows(db.createStatement().executeQuery("SELECT id FROM orders ORDER BY id"), "id");
    }

    static void checkConnection(Connection db) throws SQLException {
        expect(true, db.isValid(60));
        expect("postgres", db.getCatalog());
        db.setClientInfo("ApplicationName", "checks");
        expect("checks", db.getClientInfo("ApplicationName"));
        db.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        expect(Connection.TRANSACTION_REPEATABLE_READ, db.getTransactionIsolation());
        db.setSchema("public");
        expect("public", db.getSchema());
    }

    // The driver names a statement at its fifth run, and then asks for binary results.
    static void checkParameters(Connection db) throws SQLException {
        Object[] values = {
            true, 7, Long.MIN_VALUE, 0.1, new BigDecimal("-12345.6700"), "'; -- \u00eb",
            LocalDate.of(1969, 12, 31), LocalTime.of(1, 2, 3), LocalDateTime.of(2024, 2, 29, 1, 2),
            OffsetDateTime.parse("2024-02-29T01:02:03.000004Z"), new UUID(1, 2)};
        db.createStatement().execute("CREATE TEMP TABLE every_type (a boolean, b integer, c bigint,"
            + " d float8, e numeric(12, 4), f text, g date, h time, i timestamp, j timestamptz,"
            + " k uuid, l bytea, m integer[], n date)");
        PreparedStatement insert = db.prepareStatement(
            "INSERT INTO every_type VALUES (?" + ", ?".repeat(13) + ") RETURNING *");
        for (int run = 0; run < 7; run++) {
            for (int i = 0; i < values.length; i++) insert.setObject(i + 1, values[i]);
            insert.setBytes(12, new byte[] {0, -1});
            insert.setArray(13, db.createArrayOf("integer", new Integer[] {1, null}));
            insert.setNull(14, Types.DATE);
            ResultSet result = insert.executeQuery();
            expect(true, result.next());
            for (int i = 0; i < values.length; i++)
                expect(values[i], result.getObject(i + 1, values[i].getClass()));
            expect(new byte[] {0, -1}, result.getBytes(12));
            expect(new Integer[] {1, null}, result.getArray(13).getArray());
            expect(null, result.getDate(14));
        }

        PreparedStatement select =
            db.prepareStatement("SELECT id FROM orders WHERE placed > ? AND amount < ? LIMIT ?");
        ParameterMetaData parameters = select.getParameterMetaData();
        expect(List.of("date", "numeric", "int8"), List.of(parameters.getParameterTypeName(1),
            parameters.getParameterTypeName(2), parameters.getParameterTypeName(3)));
        select.setDate(1, Date.valueOf("2024-02-29"));
        select.setDouble(2, 100);
        select.setInt(3, 5);
        expect(List.of("2"), rows(select.executeQuery(), "id"));
    }

    static void checkTransactions(Connection db) throws Exception {
        db.setAutoCommit(false);
        PreparedStatement insert = db.prepareStatement("INSERT INTO orders (id) VALUES (?)");
        for (int id = 4; id <= 5; id++) {
            insert.setInt(1, id);
            insert.addBatch();
        }
        expect(new int[] {1, 1}, insert.executeBatch());
        expect(1L, db.unwrap(PGConnection.class).getCopyAPI()
            .copyIn("COPY orders (id) FROM STDIN", new StringReader("6\n")));
        Savepoint savepoint = db.setSavepoint();
        expect(6, db.createStatement().executeUpdate("DELETE FROM orders"));
        db.rollback(savepoint);
        expect(List.of("1", "2", "3", "4", "5", "6"), ids(db));
        db.rollback();
        expect(List.of("1", "2", "3"), ids(db));
    }

    static void checkErrors(Connection db) throws SQLException {
        Statement statement = db.createStatement();
        expectFailure("42P01", () -> statement.executeQuery("TABLE absent"));
        statement.addBatch("DELETE FROM orders");
        statement.addBatch("INSERT INTO orders (id) VALUES (NULL)");
        expectFailure("23502", statement::executeBatch);
        expect(List.of("1", "2", "3"), ids(db));
        db.setAutoCommit(false);
        db.setReadOnly(true);
        expectFailure("25006", () -> statement.execute("DELETE FROM orders"));
        expectFailure("25P02", () -> ids(db));
        db.rollback();
    }

    static void checkStreaming(Connection db) throws SQLException {
        db.setAutoCommit(false);
        Statement statement = db.createStatement();
        statement.setFetchSize(700);
        ResultSet result = statement.executeQuery("SELECT generate_series(1, 4900)");
        int count = 0;
        while (result.next()) {
            expect(++count, result.getInt(1));
            if (count == 1000) expect(3, ids(db).size());
        }
        expect(4900, count);
        statement.setMaxRows(2);
        expect(2, rows(statement.executeQuery("TABLE orders"), "id").size());
    }

    static void checkResultMetaData(Connection db) throws SQLException {
        ResultSetMetaData columns =
            db.prepareStatement("SELECT id AS n, amount, id + 1 FROM orders").getMetaData();
        expect("n", columns.getColumnLabel(1));
        expect(List.of("orders", ""), List.of(columns.getTableName(1), columns.getTableName(3)));
        expect(ResultSetMetaData.columnNoNulls, columns.isNullable(1));
        expect(List.of("numeric", 10, 2),
            List.of(columns.getColumnTypeName(2), columns.getPrecision(2), columns.getScale(2)));
    }

    static void checkTablesAndColumns(Connection db) throws SQLException {
        DatabaseMetaData meta = db.getMetaData();
        String schema = db.getSchema();
        expect(true, rows(meta.getCatalogs(), "TABLE_CAT").contains("postgres"));
        expect(true, rows(meta.getSchemas(), "TABLE_SCHEM").containsAll(List.of("public", schema)));
        expect(List.of("orders TABLE What was sold"),
            rows(meta.getTables(null, schema, "%", null), "TABLE_NAME", "TABLE_TYPE", "REMARKS"));
        expect(
            List.of("1 id int4 10 NO null null", "2 customer varchar 20 YES null null",
                "3 amount numeric 10 YES 0 In euros", "4 placed date 13 YES null null",
                "5 paid bool 1 YES null null"),
            rows(meta.getColumns(null, schema, "orders", "%"), "ORDINAL_POSITION", "COLUMN_NAME",
                "TYPE_NAME", "COLUMN_SIZE", "IS_NULLABLE", "COLUMN_DEF", "REMARKS"));
        expect(true,
            rows(meta.getTablePrivileges(null, schema, "orders"), "PRIVILEGE").contains("SELECT"));
    }

    static void checkKeysAndTypes(Connection db) throws SQLException {
        DatabaseMetaData meta = db.getMetaData();
        String schema = db.getSchema();
        expect(false, meta.getPrimaryKeys(null, schema, "orders").next());
        expect(false, meta.getImportedKeys(null, schema, "orders").next());
        expect(false, meta.getIndexInfo(null, schema, "orders", false, false).next());
        expect(false, meta.getBestRowIdentifier(null, schema, "orders", 0, true).next());
        expect(false, meta.getProcedures(null, schema, "%").next());
        expect(true, meta.getFunctions(null, "pg_catalog", "lower").next());
        expect(true, rows(meta.getTypeInfo(), "TYPE_NAME", "DATA_TYPE")
            .containsAll(List.of("int4 " + Types.INTEGER, "_text " + Types.ARRAY)));
        expect(true, meta.getSQLKeywords().contains("ilike"));
        expect(63, meta.getMaxColumnNameLength());
        expect(32, meta.getMaxColumnsInIndex());
    }
}
