package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.proto.host.SaveSnapshotRequest;
import io.grpc.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class HostPathsInProblemsTest {
    private static final String PACK = "/srv/ramet/host/blocks/packs/7";

    @Test
    void aFullDiskAndACorruptChunkAreReportedWithoutTheHostsPaths(Stack stack) {
        Client client = stack.client;
        String id = client.create("{}");
        String snapshot = client.snapshot(id);

        stack.host.refuse(
                SaveSnapshotRequest.class,
                Status.RESOURCE_EXHAUSTED.withDescription(PACK + ": No space left on device"));
        client.act(id, "snapshots", "").expectProblem(503, "capacity_exceeded", "[path]: No space left on device");

        stack.host.refuse(RestoreRequest.class, Status.DATA_LOSS.withDescription(PACK + " is corrupt"));
        client.post("/v1/snapshots/" + snapshot + "/restores", "")
                .expectProblem(409, "snapshot_unusable", "([path] is corrupt)");

        stack.host.set(id, SandboxStatus.State.FAILED, "chunk 1f in " + PACK + " is corrupt");
        assertThat(client.sandbox(id).path("reason").asText()).isEqualTo("chunk 1f in [path] is corrupt");
    }
}
