package dev.ramet.hostd.vmm.firecracker;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.ramet.hostd.storage.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;

/** Copies of Firecracker and its jailer, one directory a release. Saved state outlasts an upgrade through them. */
record KeptReleases(Path directory) {
    private static final String JAILER = "jailer";

    /** Durable on return. */
    synchronized void keep(Installation installation) throws IOException {
        Path home = directory.resolve(installation.release().name());
        if (Files.isDirectory(home)) {
            return;
        }
        Path draft = directory.resolve("new");
        Folders.delete(draft);
        Files.createDirectories(draft);
        try {
            Folders.sync(
                    Files.copy(installation.firecracker(), draft.resolve(FirecrackerJail.PROGRAM_NAME)),
                    Files.copy(installation.jailer(), draft.resolve(JAILER)),
                    draft);
            Files.move(draft, home, ATOMIC_MOVE);
        } finally {
            Folders.delete(draft);
        }
        Folders.sync(directory, directory.resolve(".."));
    }

    Optional<Installation> find(String version) throws IOException {
        Release release = Release.parse(version);
        Path home = directory.resolve(release.name());
        Path firecracker = home.resolve(FirecrackerJail.PROGRAM_NAME);
        Path jailer = home.resolve(JAILER);
        return Files.isExecutable(firecracker) && Files.isExecutable(jailer)
                ? Optional.of(new Installation(firecracker, jailer, release))
                : Optional.empty();
    }

    synchronized void dropAllBut(Set<String> versions) throws IOException {
        for (String name : Folders.namesIn(directory)) {
            if (!versions.contains(name)) {
                Folders.delete(directory.resolve(name));
            }
        }
    }
}
