package dev.ramet.activities.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.InstantSource;
import org.springframework.core.io.ClassPathResource;

/** Catalogs that earlier releases wrote. */
final class ReleasedCatalogs {
    private ReleasedCatalogs() {}

    /** Loads a dump into the folder, and opens it with this release. */
    static Catalog upgrade(String version, Path folder) throws IOException, SQLException {
        String url = "jdbc:sqlite:" + folder.resolve("catalog.db");
        try (Connection connection = DriverManager.getConnection(url);
                Statement statement = connection.createStatement()) {
            statement.executeUpdate(new ClassPathResource("catalogs/" + version + ".sql").getContentAsString(UTF_8));
        }
        return new Catalog(url, InstantSource.system());
    }
}
