package dev.ramet.api.evaluation;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.api.Client;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;

/** Gives each test an arena, and the checks on what an evaluation leaves. */
@ExtendWith(SharedStack.class)
abstract class InArena {
    Arena arena;
    Stack stack;
    Client client;

    private Set<String> earlierSnapshots;

    @BeforeEach
    void openArena(Stack shared) {
        stack = shared;
        client = shared.client;
        arena = new Arena(shared);
        arena.open();
        earlierSnapshots = Set.copyOf(stack.host.snapshots.keySet());
    }

    /** Those that the host has stored since the test began. */
    List<String> storedSnapshots() {
        return stack.host.snapshots.keySet().stream()
                .filter(id -> !earlierSnapshots.contains(id))
                .toList();
    }

    void assertNothingIsLeft(String id) {
        assertThat(arena.sandboxesOf(id)).isEmpty();
        assertThat(arena.vms()).isEmpty();
        assertThat(storedSnapshots()).isEmpty();
    }

    /** Returns its sandbox's id. */
    String assertOnlyTheWinnerIsLeft(String id, String name) {
        JsonNode evaluation = arena.awaitEnd(id);
        assertThat(evaluation.path("state").asText()).isEqualTo("completed");
        assertThat(evaluation.path("winner").asText()).isEqualTo(name);
        String sandboxId = arena.candidates(id).at("/0/sandbox_id").asText();
        assertThat(arena.sandboxesOf(id)).containsExactly(sandboxId);
        assertThat(arena.vms()).containsExactly(sandboxId);
        assertThat(client.sandbox(sandboxId).path("state").asText()).isEqualTo("running");
        assertThat(storedSnapshots())
                .containsExactly(evaluation.path("snapshot_id").asText());
        client.get("/v1/snapshots/" + evaluation.path("snapshot_id").asText()).expect(200);
        return sandboxId;
    }
}
