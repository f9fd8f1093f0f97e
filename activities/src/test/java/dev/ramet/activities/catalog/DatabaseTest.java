package dev.ramet.activities.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.DataAccessException;

class DatabaseTest {
    private Database database;

    @BeforeEach
    void open(@TempDir Path folder) {
        database = new Database("jdbc:sqlite:" + folder.resolve("catalog.db"));
        database.update("CREATE TABLE ballast (content BLOB NOT NULL)");
    }

    @AfterEach
    void close() {
        database.close();
    }

    /** SQLite rolls back the whole transaction for the first, and only the statement for the second. */
    @ParameterizedTest
    @ValueSource(strings = {"(zeroblob(1000000))", "('small'), (zeroblob(1000000))"})
    void aFullDiskIsUnavailableRecordsNothingAndPasses(String rows) {
        assertThatThrownBy(() -> insertWithin(1, rows))
                .isInstanceOfSatisfying(
                        ProblemException.class,
                        refusal -> assertThat(refusal.code()).isEqualTo(ProblemCode.UNAVAILABLE))
                .hasMessageContainingAll("disk", "catalog", "SQLITE_FULL", "same idempotency key");
        assertThat(rowCount()).isZero();

        int inserted = insertWithin(1_000_000, rows);

        assertThat(rowCount()).isEqualTo(inserted + 1);
    }

    @Test
    void anyOtherFailureIsNoOutage() {
        assertThatThrownBy(() -> database.update("INSERT INTO ballast VALUES (NULL)"))
                .isInstanceOf(DataAccessException.class);
    }

    /** A limit below the file's size stops it from growing. */
    private int insertWithin(int maxPages, String rows) {
        return database.write(() -> {
            database.sql("PRAGMA max_page_count = " + maxPages)
                    .query(Long.class)
                    .single();
            database.update("INSERT INTO ballast VALUES ('first')");
            return database.update("INSERT INTO ballast VALUES " + rows);
        });
    }

    private int rowCount() {
        return database.sql("SELECT COUNT(*) FROM ballast").query(Integer.class).single();
    }
}
