package dev.ramet.hostd.network;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.proto.host.InjectedSecret;
import dev.ramet.proto.host.NetworkSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NetworkJournalTest {
    private static final String VALUE = "a-very-secret-value";
    private static final NetworkSettings SETTINGS = NetworkSettings.newBuilder()
            .addSecrets(InjectedSecret.newBuilder().setValue(VALUE))
            .build();

    private final NetworkJournal journal = new NetworkJournal("the host's token");

    @TempDir
    Path vm;

    @Test
    void onlyTheSameTokenReadsTheSettingsAndOnlyForTheSameVm() throws IOException {
        journal.write(vm, 7, "guard", "policy", SETTINGS);
        NetworkJournal.NetworkRecord record = journal.read(vm).orElseThrow();

        assertThat(new NetworkJournal("the host's token").unseal(vm, record)).isEqualTo(SETTINGS);
        assertThat(Files.readString(vm.resolve("network.json"))).doesNotContain(VALUE);
        assertThat(new String(Base64.getDecoder().decode(record.settings()), ISO_8859_1))
                .doesNotContain(VALUE);
        assertThatThrownBy(() -> new NetworkJournal("another token").unseal(vm, record))
                .hasMessageContaining("do not fit");
        assertThatThrownBy(() -> journal.unseal(vm.resolveSibling("other"), record))
                .hasMessageContaining("do not fit");
    }

    @Test
    void aVmFromBeforeNetworkingHasNoRecord() throws IOException {
        assertThat(journal.read(vm)).isEmpty();
    }
}
