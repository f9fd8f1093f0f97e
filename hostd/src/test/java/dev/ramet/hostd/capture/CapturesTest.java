package dev.ramet.hostd.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.VmmIdentity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CapturesTest {
    private static final CaptureRecord RECORD =
            new CaptureRecord("acme", new VmmIdentity("qemu", "7.2.0", "kvm-1", "cpu"), new MachineSize(1, 512, 4096));

    @TempDir
    Path directory;

    private final List<String> releasedDisks = new ArrayList<>();
    private Captures captures;

    @BeforeEach
    void open() throws IOException {
        captures = new Captures(directory, (id, _) -> releasedDisks.add(id));
    }

    @Test
    void aFailedCaptureLeavesNothing() {
        assertThatThrownBy(() -> captures.create("one", RECORD, into -> {
                    Files.writeString(into.deviceState(), "half");
                    throw new IOException("no room");
                }))
                .hasMessage("no room");

        assertThat(directory).isEmptyDirectory();
        assertThat(releasedDisks).containsExactly("one");
    }

    @Test
    void aHeldCaptureOutlastsItsDeletionButTakesNoNewHolder() throws IOException {
        captures.create("one", RECORD, into -> Files.writeString(into.deviceState(), "first"));
        captures.create("one", RECORD, into -> Files.writeString(into.deviceState(), "repeat"));
        try (Captures.Held held = captures.hold("one")) {
            captures.delete("one");

            assertThat(held.files().deviceState()).hasContent("first");
            assertThat(releasedDisks).isEmpty();
            assertThatThrownBy(() -> captures.hold("one")).hasMessage("this host has no capture one");
        }
        assertThat(directory).isEmptyDirectory();
        assertThat(releasedDisks).containsExactly("one");
    }

    @Test
    void aRestartKeepsWholeCapturesOnly() throws IOException {
        captures.create("whole", RECORD, _ -> {});
        captures.create("deleted", RECORD, _ -> {});
        var _ = captures.hold("deleted");
        captures.delete("deleted");
        Files.createDirectory(directory.resolve("unfinished"));

        open();

        assertThat(releasedDisks).containsExactly("deleted", "unfinished");
        assertThat(directory.toFile().list()).containsExactly("whole");
        assertThat(captures.ids()).containsExactly("whole");
        assertThat(captures.hold("whole").record()).isEqualTo(RECORD);
    }

    @Test
    void onlyItsTenantMayRestoreACapture() {
        assertThat(RECORD.isOpenTo("acme")).isTrue();
        assertThat(RECORD.isOpenTo("other")).isFalse();
    }
}
