package dev.ramet.activities.database;

import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where the catalog is.
 *
 * @param passwordFile read for each new connection to PostgreSQL, so that the password can be rotated
 */
public record DatabaseAddress(String url, @Nullable Path passwordFile, int poolSize) {
    public static final int DEFAULT_POOL_SIZE = 8;
    private static final String SQLITE = "jdbc:sqlite:";

    public DatabaseAddress {
        if (!url.startsWith(SQLITE) && !url.startsWith("jdbc:postgresql:")) {
            throw new IllegalArgumentException(
                    "The catalog URL must have the form jdbc:sqlite:FILE or jdbc:postgresql://HOST/DATABASE?user=NAME");
        }
    }

    public static DatabaseAddress of(String url) {
        return new DatabaseAddress(url, null, DEFAULT_POOL_SIZE);
    }

    /** Empty for PostgreSQL. */
    public Optional<Path> file() {
        return url.startsWith(SQLITE) ? Optional.of(Path.of(url.substring(SQLITE.length()))) : Optional.empty();
    }

    /** Connects, and brings the schema up to date. */
    public Engine open() {
        return url.startsWith(SQLITE) ? new Sqlite(this) : new Postgres(this);
    }

    /** Only brings the schema up to date. Several processes may do so at once. */
    public void migrate() {
        if (url.startsWith(SQLITE)) {
            open().close();
        } else {
            Postgres.migrate(this);
        }
    }

    /** Without the URL's parameters, which may hold a password. */
    @Override
    public String toString() {
        return url.replaceFirst("(?s)\\?.*", "").replaceFirst("//.*@", "//");
    }
}
