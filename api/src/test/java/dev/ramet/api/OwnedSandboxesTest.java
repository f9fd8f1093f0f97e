package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.activities.owned.OwnedSandboxes.Options;
import dev.ramet.activities.owned.OwnedSandboxes.Owner;
import dev.ramet.proto.host.ReserveRequest;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.SaveSnapshotRequest;
import dev.ramet.workflows.ProblemCode;
import io.grpc.Status;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class OwnedSandboxesTest {
    private static final Options PLAIN = new Options(Map.of(), Map.of(), null);

    private final Owner owner = new Owner("default", UUID.randomUUID().toString());
    private final OwnedSandboxes owned;
    private final Client client;
    private final FakeHost host;
    private String source;
    private String pin;

    OwnedSandboxesTest(Stack stack) {
        owned = stack.bean(OwnedSandboxes.class);
        client = stack.client;
        host = stack.host;
    }

    @BeforeEach
    void captureASource() {
        source = client.create("{\"max_lifetime\": 9000}");
        pin = owned.capture(owner, "source", source, false);
    }

    @Test
    void closingRemovesAllButWhatWasGivenAwayAndRefusesMore() {
        List<String> ids = Crowd.of(
                6, index -> owned.restore(owner, "key" + index % 2, pin, PLAIN).sandboxId());
        String kept = ids.getFirst();
        String winner = owned.capture(owner, "winner", kept, false);
        String checkpoint = owned.capture(owner, "checkpoint", kept, true);
        assertThat(Set.copyOf(ids)).hasSize(2);
        assertThat(client.sandbox(kept).toString()).contains(source, "\"max_lifetime\":null,\"auto_resume\":true");
        client.get("/v1/snapshots/" + winner).expect(404);
        owned.giveSnapshot(owner, winner);
        owned.giveSandbox(owner, kept);

        owned.close(owner, true);

        assertThat(host.sandboxes).containsKey(kept).doesNotContainKey(ids.getLast());
        assertThat(host.snapshots).containsKeys(winner, checkpoint).doesNotContainKey(pin);
        assertThat(client.sandbox(kept).toString()).contains("\"max_lifetime\":9000.0,\"auto_resume\":null");
        assertRefused(ProblemCode.CONFLICT, () -> owned.capture(owner, "late", source, false));
        owned.close(owner, false);
        assertThat(host.snapshots).containsKey(winner).doesNotContainKey(checkpoint);
        client.get("/v1/snapshots/" + winner).expect(200);
    }

    @Test
    void anOwnersLabelsPassOnlyToWhatItBringsBackItself() {
        Map<String, String> heritable = Map.of("ramet.runner", "kept");
        Map<String, String> labels =
                Map.of("ramet.run", "r", "ramet.evaluation", "e", "ramet.candidate", "c", "ramet.runner", "kept");
        String own = owned.restore(owner, "own", pin, new Options(Map.of(), labels, null))
                .sandboxId();
        String checkpoint = owned.capture(owner, "checkpoint", own, true);
        Owner other = new Owner("default", UUID.randomUUID().toString());
        String othersPin = owned.capture(other, "source", own, false);

        assertThat(List.of("/v1/sandboxes/" + own + "/forks", "/v1/snapshots/" + checkpoint + "/restores"))
                .map(path -> client.post(path, "")
                        .expect(201)
                        .at("/sandboxes/0/labels")
                        .toString())
                .containsOnly("{\"ramet.runner\":\"kept\"}");
        assertThat(owned.restore(other, "fork", othersPin, PLAIN).spec().labels())
                .isEqualTo(heritable);
        owned.destroy(owner, own);
        assertThat(owned.restore(owner, "revival", checkpoint, PLAIN).spec().labels())
                .isEqualTo(labels);
    }

    @Test
    void aReferenceOutlivesTheSnapshotThatItWasMadeFrom() {
        String snapshot = client.snapshot(source);
        String reference = owned.capture(owner, "reference", owned.resolveSource("default", snapshot), false);

        client.delete("/v1/snapshots/" + snapshot).expect(204);

        assertThat(owned.capture(owner, "reference", snapshot, false)).isEqualTo(reference);
        assertThat(owned.restore(owner, "key", reference, PLAIN).state()).isEqualTo(Sandbox.State.RUNNING);
        assertRefused(ProblemCode.SNAPSHOT_NOT_FOUND, () -> owned.resolveSource("default", reference));
        owned.discardCapture(owner, "reference");
        owned.close(owner, true);
        assertThat(host.snapshots).doesNotContainKey(snapshot);
    }

    @Test
    void aKeySucceedsAfterAShortageAndADeadVm() {
        host.refuse(ReserveRequest.class, Status.RESOURCE_EXHAUSTED);
        assertRefused(ProblemCode.CAPACITY_EXCEEDED, () -> owned.restore(owner, "key", pin, PLAIN));
        host.refuse(RestoreRequest.class, Status.INTERNAL);
        assertRefused(ProblemCode.UNAVAILABLE, () -> owned.restore(owner, "key", pin, PLAIN));
        host.before = _ -> {};

        String id = owned.restore(owner, "key", pin, PLAIN).sandboxId();

        assertThat(client.listIds("parent_id=" + source)).containsExactly(id);
        assertThat(client.listIds("state=destroyed&parent_id=" + source))
                .hasSize(1)
                .doesNotContainAnyElementsOf(host.sandboxes.keySet());
    }

    @Test
    void aRollbackHappensOnceAndSupersedesASaveThatWasGivenUp() {
        String id = owned.restore(owner, "key", pin, PLAIN).sandboxId();
        host.refuse(SaveSnapshotRequest.class, Status.UNAVAILABLE);
        assertRefused(ProblemCode.UNAVAILABLE, () -> owned.capture(owner, "step", id, true));
        host.before = _ -> {};
        host.sandboxes.remove(id);
        assertThat(owned.awake(owner, id).state()).isEqualTo(Sandbox.State.FAILED);

        owned.rollback(owner, "recovery", id, pin);
        owned.rollback(owner, "recovery", id, pin);

        assertThat(host.vmsOf(id)).containsExactly(id + "v1");
        owned.pause(owner, id);
        assertThat(host.vmsOf(id)).isEmpty();
        assertThat(owned.awake(owner, id).vmId()).isEqualTo(id + "v2");
        owned.destroy(owner, id);
        assertThat(host.vmsOf(id)).isEmpty();
    }

    @Test
    void closingDuringARestoreLeavesNoVm() {
        CompletableFuture<Sandbox> restore;
        String id;
        try (Gate gate = Gate.afterEffect(host, RestoreRequest.class::isInstance)) {
            restore = Crowd.inBackground(() -> owned.restore(owner, "key", pin, PLAIN));
            gate.awaitArrival();
            id = client.listIds("parent_id=" + source).getFirst();

            owned.close(owner, false);

            assertThat(host.vmsOf(id)).isEmpty();
            assertThat(host.snapshots).doesNotContainKey(pin);
        }
        assertThatThrownBy(restore::join).hasMessageContaining("has ended");
        assertThat(client.stateOf(id)).isEqualTo("destroyed");
    }

    private static void assertRefused(ProblemCode code, ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        ProblemException.class,
                        refusal -> assertThat(refusal.code()).isEqualTo(code));
    }
}
