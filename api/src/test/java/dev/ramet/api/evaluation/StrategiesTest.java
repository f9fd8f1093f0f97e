package dev.ramet.api.evaluation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.evaluation.EvaluationSteps;
import dev.ramet.api.Stack;
import dev.ramet.workflows.evaluation.EvaluationActivities.EvaluationRef;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StrategiesTest extends InArena {
    @ParameterizedTest
    @CsvSource({"highest, c d a b", "lowest, a c d b"})
    void theBestScoreWinsAndTiesGoToListOrder(String strategy, String order) {
        arena.held.add("c");
        String id = arena.start("\"strategy\": \"" + strategy + "\",", "a:-1", "b:fails", "c:7", "d:7");
        arena.awaitEvent(id, "candidate_finished:d");
        arena.held.clear();

        assertOnlyTheWinnerIsLeft(id, order.substring(0, 1));

        JsonNode candidates = arena.candidates(id);
        assertThat(String.join(" ", candidates.findValuesAsText("name"))).isEqualTo(order);
        assertThat(candidates.findValuesAsText("rank")).containsExactly("1", "2", "3", "4");
        assertThat(candidates.at("/3/reason").asText()).isEqualTo("command exited with 1");
        String log = candidates.at("/3/command/stdout/artifact_id").asText();
        assertThat(client.get("/v1/artifacts/" + log).body().toStringUtf8()).startsWith("a long log");
        assertThat(arena.events(id))
                .hasSize(10)
                .doesNotHaveDuplicates()
                .startsWith("started:")
                .endsWith("finished:" + order.charAt(0));
    }

    @Test
    void losersAndBeatenLeadersGoWhileOthersRun() {
        arena.held.add("last");
        String id = arena.start("\"concurrency\": 1,", "a:1", "b:2", "c:0", "last:0");

        String last = arena.awaitVmOf("last");

        assertThat(arena.vms()).containsExactlyInAnyOrder(arena.awaitVmOf("b"), last);
        assertThat(arena.ranking(id)).containsExactly("a:passed", "b:passed", "c:passed", "last:running");
        await().atMost(Stack.PATIENCE).until(() -> storedSnapshots().size() == 2);
        arena.held.clear();
        assertOnlyTheWinnerIsLeft(id, "b");
    }

    @Test
    void theFirstToPassStopsTheRest() {
        arena.held.add("slow");

        String id = arena.start("\"strategy\": \"first_pass\", \"concurrency\": 2,", "slow:9", "a:fails", "b:1", "c:9");

        assertOnlyTheWinnerIsLeft(id, "b");
        assertThat(arena.ranking(id)).containsExactly("b:passed", "a:failed", "slow:cancelled", "c:cancelled");
        assertThat(arena.events(id)).contains("candidate_finished:c").doesNotContain("candidate_started:c");
    }

    @Test
    void allHasNoWinner() {
        String id = arena.start("\"strategy\": \"all\",", "a:1", "b:words");

        assertThat(arena.awaitEnd(id).path("winner").isNull()).isTrue();
        assertThat(arena.ranking(id)).containsExactly("a:passed", "b:error");
        assertNothingIsLeft(id);
    }

    @Test
    void keepNoneLeavesOnlyTheWinnersSnapshot() {
        String id = arena.start("\"keep\": \"none\",", "a:1", "b:2");

        String snapshotId = arena.awaitEnd(id).path("snapshot_id").asText();

        assertThat(arena.vms()).isEmpty();
        assertThat(arena.candidates(id).findValues("sandbox_id")).allMatch(JsonNode::isNull);
        assertThat(storedSnapshots()).containsExactly(snapshotId);
    }

    @Test
    void whenTheTotalTimeRunsOutTheBestSoFarWins() {
        arena.held.add("slow");
        String id = arena.start("\"concurrency\": 1, \"total_timeout\": 3600,", "a:1", "slow:9", "never:9");
        arena.awaitVmOf("slow");

        // What the workflow does when its timer fires.
        stack.bean(EvaluationSteps.class).keepBest(new EvaluationRef(Tenants.DEFAULT, id), true);
        client.delete("/v1/sandboxes/" + arena.awaitVmOf("slow")).expect(204);

        assertOnlyTheWinnerIsLeft(id, "a");
        assertThat(arena.awaitEnd(id).path("timed_out").asBoolean()).isTrue();
        assertThat(arena.ranking(id)).containsExactly("a:passed", "slow:timed_out", "never:cancelled");
    }

    @Test
    void theTotalTimeEndsAnEvaluationThatWouldNotEnd() {
        arena.held.add("slow");

        String id = arena.start("\"total_timeout\": 0.5,", "slow:9");

        assertThat(arena.awaitEnd(id).path("timed_out").asBoolean()).isTrue();
        assertNothingIsLeft(id);
    }

    @Test
    void aSourceSnapshotMayBeDeletedOnceItIsCaptured() {
        String snapshotId = client.post("/v1/sandboxes/" + arena.source + "/snapshots", "")
                .expect(201)
                .path("snapshot_id")
                .asText();
        arena.held.add("a");
        String body = arena.body("\"concurrency\": 1,", "a:1", "b:2").replace(arena.source, snapshotId);
        String id = client.post("/v1/evaluations", body)
                .expect(201)
                .path("evaluation_id")
                .asText();

        client.delete("/v1/snapshots/" + snapshotId).expect(204);
        arena.held.clear();

        assertOnlyTheWinnerIsLeft(id, "b");
    }
}
