package dev.ramet.api.evaluation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.api.Gate;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.proto.host.SaveSnapshotRequest;
import java.util.List;
import org.junit.jupiter.api.Test;

class CandidateNetworkTest extends InArena {
    private static final String SECRET = """
            "secrets": {"%s": {"value": "a-candidates-key", "hosts": ["two.test"]}},""";

    @Test
    void candidatesAndARevivedWinnerHaveTheGivenSecretsOverTheSourcesEgress() {
        client.patch("/v1/sandboxes/" + arena.source, "{\"egress\": {\"allow\": [\"one.test\"]}}")
                .expect(200);
        arena.held.add("b");
        String id = arena.start("\"concurrency\": 1," + SECRET.formatted("KEY"), "a:2", "b:1");
        String loser = arena.awaitVmOf("b");
        String leader = arena.awaitVmOf("a");
        String secretId = stack.secretIdOf(leader, "KEY");
        stack.host.set(leader, SandboxStatus.State.FAILED, "the VMM was killed");
        arena.held.clear();

        String winner = assertOnlyTheWinnerIsLeft(id, "a");
        assertThat(winner).isNotEqualTo(leader);
        assertThat(List.of(leader, loser, winner)).map(stack::networkOf).allSatisfy(network -> {
            assertThat(network.getAllowList()).containsExactly("one.test");
            assertThat(network.getSecrets(0).getValue()).isEqualTo("a-candidates-key");
        });
        client.delete("/v1/sandboxes/" + winner).expect(204);
        assertThat(stack.keepsSecret(secretId)).isTrue();
        client.delete("/v1/snapshots/" + arena.awaitEnd(id).path("snapshot_id").asText())
                .expect(204);
        assertThat(stack.keepsSecret(secretId)).isFalse();
    }

    @Test
    void anEvaluationHoldsItsSecretsBeforeItHasASandbox() {
        String id;
        try (Gate gate = new Gate(stack.host, SaveSnapshotRequest.class::isInstance)) {
            id = client.post("/v1/evaluations?wait=0", arena.body(SECRET.formatted("KEY"), "a:1"))
                    .expect(202)
                    .path("evaluation_id")
                    .asText();
            gate.awaitArrival();
            stack.catalog().secrets().eraseUnused();
            arena.open();
        }

        assertThat(stack.networkOf(assertOnlyTheWinnerIsLeft(id, "a")).getSecretsCount())
                .isOne();
    }

    @Test
    void aSecretThatClashesWithACandidatesEnvIsRefused() {
        client.post("/v1/evaluations", arena.body(SECRET.formatted("SCORE"), "a:1"))
                .expectProblem(400, "invalid_request", "secrets.SCORE: is also in");
    }
}
