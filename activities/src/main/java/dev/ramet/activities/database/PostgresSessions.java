package dev.ramet.activities.database;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Properties;
import org.postgresql.Driver;
import org.springframework.jdbc.datasource.AbstractDataSource;

/** Opens sessions of one kind on PostgreSQL's primary. A parameter in the URL overrides the driver's settings here. */
final class PostgresSessions extends AbstractDataSource {
    /**
     * The server drops a client that has vanished, with its locks. At a higher isolation a transaction's snapshot would
     * date from before its wait for a lock.
     */
    private static final String COMMON_SETTINGS = """
            SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;
            SET tcp_user_timeout = '10s'; SET default_transaction_isolation = 'read committed';
            """;

    private static final int LOGIN_PATIENCE_SECONDS = 5;

    private final DatabaseAddress address;
    private final String name;
    private final Duration longestSilence;
    private final String settings;

    /** {@code longestSilence} is how long an answer may take, and zero is for ever. */
    PostgresSessions(DatabaseAddress address, String name, Duration longestSilence, String settings) {
        this.address = address;
        this.name = name;
        this.longestSilence = longestSilence;
        this.settings = settings;
    }

    @Override
    public Connection getConnection() throws SQLException {
        Driver driver = new Driver();
        // The driver's own refusal would quote the URL, password and all.
        if (!driver.acceptsURL(address.url())) {
            throw new SQLException("its URL must have the form jdbc:postgresql://HOST:PORT/DATABASE?user=NAME");
        }
        Connection session = requireNonNull(driver.connect(address.url(), properties()));
        try (Statement statement = session.createStatement()) {
            statement.execute(COMMON_SETTINGS + settings);
            return session;
        } catch (SQLException e) {
            session.close();
            throw e;
        }
    }

    @Override
    public Connection getConnection(String user, String password) throws SQLException {
        throw new SQLException("The catalog's address names the user");
    }

    /** A pool that closes waits this long for a session that it is opening, which it would otherwise leave open. */
    @Override
    public int getLoginTimeout() {
        return LOGIN_PATIENCE_SECONDS;
    }

    @Override
    public void setLoginTimeout(int seconds) {}

    private Properties properties() throws SQLException {
        Properties properties = new Properties();
        properties.setProperty("ApplicationName", name);
        properties.setProperty("targetServerType", "primary");
        properties.setProperty("hostRecheckSeconds", "1");
        properties.setProperty("connectTimeout", "3");
        properties.setProperty("socketTimeout", Long.toString(longestSilence.toSeconds()));
        properties.setProperty("tcpKeepAlive", "true");
        // The details quote rows, and errors reach the log.
        properties.setProperty("logServerErrorDetail", "false");
        Path passwordFile = address.passwordFile();
        if (passwordFile != null) {
            try {
                properties.setProperty(
                        "password", Files.readString(passwordFile).replaceFirst("[\r\n]+\\z", ""));
            } catch (IOException e) {
                throw new SQLException("cannot read the password file " + passwordFile, e);
            }
        }
        return properties;
    }
}
