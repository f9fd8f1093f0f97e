package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ramet.proto.host.DestroyRequest;
import dev.ramet.proto.host.ListSandboxesRequest;
import dev.ramet.proto.host.SandboxStatus;
import io.grpc.Status;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class ReconcilerTest {
    private final Client client;
    private final FakeHost host;

    ReconcilerTest(Stack stack) {
        client = stack.client;
        host = stack.host;
    }

    @Test
    void aCrashedOrLostSandboxBecomesFailedAndCanBeDestroyed() {
        String crashed = client.create("{}");
        String lost = client.create("{}");
        host.set(crashed, SandboxStatus.State.FAILED, "the guest panicked");
        host.sandboxes.remove(lost);

        client.get("/v1/sandboxes/" + crashed + "/files?path=a")
                .expectProblem(409, "sandbox_failed", "the guest panicked");
        await().atMost(Stack.PATIENCE)
                .until(() -> client.listIds("state=failed").containsAll(List.of(crashed, lost)));

        assertThat(client.sandbox(crashed).path("reason").asText()).isEqualTo("the guest panicked");
        client.post("/v1/sandboxes/" + lost + "/forks", "").expectProblem(409, "sandbox_failed", "no longer has it");
        client.delete("/v1/sandboxes/" + lost).expect(204);
    }

    @Test
    void onlyASandboxWithATombstoneIsRemovedFromTheHost() {
        String destroyed = client.create("{}");
        client.delete("/v1/sandboxes/" + destroyed).expect(204);
        host.set("stranger", SandboxStatus.State.RUNNING, "");
        host.set(destroyed, SandboxStatus.State.RUNNING, "");

        await().atMost(Stack.PATIENCE).until(() -> !host.sandboxes.containsKey(destroyed));
        awaitAWholeRound();

        assertThat(host.sandboxes).containsKey("stranger");
    }

    @Test
    void aRemovalThatHangsDelaysNoDetection() {
        String crashed = client.create("{}");
        String destroyed = client.create("{}");
        client.delete("/v1/sandboxes/" + destroyed).expect(204);
        try (Gate gate = new Gate(host, DestroyRequest.class::isInstance)) {
            host.set(destroyed, SandboxStatus.State.RUNNING, "");
            gate.awaitArrival();

            host.set(crashed, SandboxStatus.State.FAILED, "the guest panicked");

            await().atMost(Stack.PATIENCE)
                    .until(() -> client.listIds("state=failed").contains(crashed));
        }
        await().atMost(Stack.PATIENCE).until(() -> !host.sandboxes.containsKey(destroyed));
    }

    @Test
    void silenceChangesNothing() {
        String id = client.create("{}");
        host.before = _ -> {
            throw Status.UNAVAILABLE.asRuntimeException();
        };
        assertThat(client.sandbox(id).toString()).contains("\"state\":\"running\"", "\"shared_memory_bytes\":null");
        host.before = request -> {
            if (request instanceof ListSandboxesRequest) {
                throw Status.UNAVAILABLE.asRuntimeException();
            }
        };

        awaitAWholeRound();

        assertThat(client.sandbox(id).path("state").asText()).isEqualTo("running");
    }

    @Test
    void aSandboxCommittedAfterTheHostListedIsNotTakenForLost() {
        CompletableFuture<String> created = new CompletableFuture<>();
        // The fake takes its listing before it calls this.
        host.before = request -> {
            if (request instanceof ListSandboxesRequest && !created.isDone()) {
                created.complete(client.create("{}"));
            }
        };
        await().atMost(Stack.PATIENCE).until(created::isDone);

        awaitAWholeRound();

        assertThat(client.sandbox(created.join()).path("state").asText()).isEqualTo("running");
    }

    private void awaitAWholeRound() {
        int listings = host.listings.get();
        await().atMost(Stack.PATIENCE).until(() -> host.listings.get() >= listings + 2);
    }
}
