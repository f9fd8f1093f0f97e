package dev.ramet.hostd.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ramet.hostd.capture.CaptureRecord;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.VmmIdentity;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LoadedSnapshotsTest {
    private static final CaptureRecord RECORD =
            new CaptureRecord("acme", new VmmIdentity("qemu", "7.2", "kvm-1", "cpu"), new MachineSize(1, 128, 1024));

    @TempDir
    Path directory;

    private Captures captures;
    private int loads;

    @BeforeEach
    void open() throws IOException {
        captures = new Captures(directory, (_, _) -> {});
    }

    private void load(String captureId) throws IOException {
        captures.create(captureId, RECORD, _ -> loads++);
    }

    @Test
    void aSeriesOfRestoresLoadsOnceAndADeletionUnloadsAtOnce() throws IOException {
        LoadedSnapshots loaded = new LoadedSnapshots(captures, Duration.ofHours(1));
        loaded.hold("one", this::load).close();
        loaded.hold("one", this::load).close();
        assertThat(loads).isEqualTo(1);

        loaded.forget("one");

        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aDeletionWaitsForTheLastRestore() throws IOException {
        LoadedSnapshots loaded = new LoadedSnapshots(captures, Duration.ofHours(1));
        try (Captures.Held held = loaded.hold("one", captureId -> {
            load(captureId);
            loaded.forget("one");
        })) {
            assertThat(held.files().directory()).isNotEmptyDirectory();
        }
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void anUnusedSnapshotLeavesMemoryByItself() throws IOException {
        new LoadedSnapshots(captures, Duration.ofMillis(1))
                .hold("one", this::load)
                .close();

        await().untilAsserted(() -> assertThat(directory).isEmptyDirectory());
    }
}
