package dev.ramet.api.preview.proxy;

import dev.ramet.activities.preview.Preview;
import java.util.List;
import java.util.Optional;

/** Tells which port of which sandbox the first label of a host name stands for. It looks across tenants. */
@FunctionalInterface
public interface PreviewDirectory {
    Optional<Preview> find(String label);

    static PreviewDirectory ofAll(List<PreviewDirectory> directories) {
        return label -> directories.stream()
                .flatMap(directory -> directory.find(label).stream())
                .findFirst();
    }
}
