package dev.ramet.hostd.machine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.hostd.storage.RecordFiles;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.VmmIdentity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MachineRecordTest {
    private static final String VERSION_ONE = """
            {"format_version": 1, "tenant_id": "default", "uid": 1879048192, "pid": 42,
             "vmm": {"name": "qemu", "version": "7.2.22", "hardware": "emulated-1", "cpu": "EPYC"},
             "size": {"vcpus": 1, "memory_mib": 512, "disk_mib": 4096},
             "regions": [{"start_page": 0, "end_page": 131072, "address": 140000000000000}]}
            """;

    @TempDir
    Path directory;

    @Test
    void versionOneOpens() throws IOException {
        assertThat(read(VERSION_ONE))
                .isEqualTo(new MachineRecord(
                        "default",
                        new VmmIdentity("qemu", "7.2.22", "emulated-1", "EPYC"),
                        new MachineSize(1, 512, 4096),
                        1879048192,
                        42,
                        List.of(new MachineRecord.Region(0, 131072, 140000000000000L))));
    }

    @Test
    void aNewerOrCutRecordIsRefusedByName() {
        assertThatThrownBy(() -> read(VERSION_ONE.replace("\"format_version\": 1", "\"format_version\": 2")))
                .hasMessageContaining("record.json has format version 2");
        assertThatThrownBy(() -> read(VERSION_ONE.substring(0, 60))).hasMessageContaining("record.json is corrupt");
    }

    private MachineRecord read(String json) throws IOException {
        return RecordFiles.read(
                Files.writeString(directory.resolve(MachineRecord.FILE_NAME), json), MachineRecord.class);
    }
}
