package dev.ramet.hostd.vmm.firecracker;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeptReleasesTest {
    @TempDir
    Path directory;

    @Test
    void aReleaseOutlastsItsUpgradeUntilNothingNeedsIt() throws IOException {
        KeptReleases kept = new KeptReleases(directory.resolve("kept"));
        kept.keep(install("1.16.1"));
        kept.keep(install("1.17.0"));

        Installation old = kept.find("1.16.1").orElseThrow();
        assertThat(old.firecracker()).hasFileName("firecracker").hasContent("vmm 1.16.1");
        assertThat(old.jailer()).hasContent("jailer 1.16.1");

        kept.dropAllBut(Set.of("1.17.0"));
        assertThat(kept.find("1.16.1")).isEmpty();
        assertThat(kept.directory().toFile().list()).containsExactly("1.17.0");
    }

    private Installation install(String version) throws IOException {
        return new Installation(program("vmm", version), program("jailer", version), Release.parse(version));
    }

    private Path program(String name, String version) throws IOException {
        Path file = Files.writeString(directory.resolve(name), name + " " + version);
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
    }
}
