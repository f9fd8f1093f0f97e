package dev.ramet.api.evaluation;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.catalog.Quotas;
import dev.ramet.activities.catalog.Tenants;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WithinQuotaTest extends InArena {
    @AfterEach
    void liftTheQuota() {
        stack.catalog().quotas().set(Tenants.DEFAULT, Quotas.Limits.NONE);
    }

    @Test
    void candidatesTakeTurnsInRoomForOneAndTheWinnerComesBack() {
        leaveRoomFor(1);

        String id = arena.start("\"concurrency\": 3,", "a:1", "b:3", "c:2");

        assertOnlyTheWinnerIsLeft(id, "b");
        assertThat(arena.ranking(id)).containsExactly("b:passed", "c:passed", "a:passed");
        assertThat(arena.events(id).stream()
                        .map(event -> event.split(":", -1)[0])
                        .filter(type -> type.startsWith("candidate_")))
                .containsExactly(
                        "candidate_started", "candidate_finished",
                        "candidate_started", "candidate_finished",
                        "candidate_started", "candidate_finished");
    }

    @Test
    void keptLosersGoWhenTheQuotaOfSandboxesHasNoRoomForAll() {
        leaveRoomFor(2);

        String id = arena.start("\"keep\": \"all\", \"concurrency\": 1,", "a:3", "b:1", "c:2");

        assertThat(arena.awaitEnd(id).path("winner").asText()).isEqualTo("a");
        assertThat(arena.ranking(id)).containsExactly("a:passed", "c:passed", "b:passed");
        assertThat(arena.candidates(id).at("/2/reason").asText()).contains("quota of sandboxes");
        assertThat(arena.sandboxesOf(id)).hasSize(2);
    }

    @Test
    void withNothingToWaitForTheEvaluationFailsAndNoCandidateIsBlamed() {
        leaveRoomFor(0);
        String id = arena.start("", "a:1", "b:2");
        arena.awaitEvent(id, "started:");

        stack.catalog()
                .database()
                .update("UPDATE evaluation_events SET at_millis = at_millis - 60000 WHERE evaluation_id = ?", id);

        JsonNode evaluation = arena.awaitEnd(id);
        assertThat(evaluation.path("state").asText()).isEqualTo("failed");
        assertThat(evaluation.at("/error/code").asText()).isEqualTo("quota_exceeded");
        assertThat(arena.ranking(id)).containsExactly("a:cancelled", "b:cancelled");
        assertNothingIsLeft(id);
    }

    private void leaveRoomFor(int sandboxes) {
        Quotas quotas = stack.catalog().quotas();
        long limit = quotas.usedBy(Tenants.DEFAULT).sandboxes() + sandboxes;
        quotas.set(Tenants.DEFAULT, new Quotas.Limits(limit, null, null, null));
    }
}
