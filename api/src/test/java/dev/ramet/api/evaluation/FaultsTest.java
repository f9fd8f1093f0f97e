package dev.ramet.api.evaluation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.evaluation.Room;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.api.Stack;
import dev.ramet.proto.host.CallGuestRequest;
import dev.ramet.proto.host.ReserveRequest;
import dev.ramet.proto.host.SandboxStatus;
import io.grpc.Status;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FaultsTest extends InArena {
    @Test
    void aLostVmIsRetriedFromTheCaptureAndNotBlamed() {
        arena.held.add("b");
        String id = arena.start("", "a:1", "b:2");
        arena.awaitEvent(id, "candidate_finished:a");

        stack.host.set(arena.awaitVmOf("b"), SandboxStatus.State.FAILED, "its VMM was killed");
        arena.awaitEvent(id, "candidate_retried:b");
        stack.host.sandboxes.remove(arena.awaitVmOf("b"));
        arena.held.clear();

        assertOnlyTheWinnerIsLeft(id, "b");
        assertThat(arena.candidates(id).findValuesAsText("attempts")).containsExactly("3", "1");
        assertThat(arena.commandsRunBy("a")).isOne();
    }

    @Test
    void aCandidateThatKeepsLosingItsVmIsAnError() {
        arena.before = request -> {
            if (request instanceof CallGuestRequest call) {
                stack.host.set(call.getSandboxId(), SandboxStatus.State.FAILED, "the kernel panicked");
            }
        };

        String id = arena.start("\"keep\": \"all\",", "a:1");

        arena.awaitEnd(id);
        assertThat(arena.ranking(id)).containsExactly("a:error");
        assertThat(arena.candidates(id).at("/0/reason").asText()).contains("lost 10 times", "the kernel panicked");
        assertNothingIsLeft(id);
    }

    @Test
    void aSandboxThatTheUserDestroysIsNotRetried() {
        arena.held.add("a");
        String id = arena.start("", "a:9", "b:1");

        client.delete("/v1/sandboxes/" + arena.awaitVmOf("a")).expect(204);

        assertOnlyTheWinnerIsLeft(id, "b");
        assertThat(arena.ranking(id)).containsExactly("b:passed", "a:error");
        assertThat(arena.commandsRunBy("a")).isOne();
    }

    @Test
    void aLeaderWhoseVmDiesComesBackFromItsSnapshot() {
        arena.held.add("b");
        String id = arena.start("", "a:9", "b:1");
        arena.awaitEvent(id, "candidate_finished:a");
        String dead = arena.awaitVmOf("a");

        stack.host.set(dead, SandboxStatus.State.FAILED, "its VMM was killed");
        arena.held.clear();

        String revived = assertOnlyTheWinnerIsLeft(id, "a");
        assertThat(revived).isNotEqualTo(dead);
        assertThat(stack.host.restores.get(revived).getSnapshotId())
                .isEqualTo(arena.awaitEnd(id).path("snapshot_id").asText());
        assertThat(arena.commandsRunBy("a")).isOne();
    }

    @Test
    void afterAnOutageTheSameProcessIsAttachedTo() {
        arena.held.add("a");
        String id = arena.start("", "a:1");
        String vm = arena.awaitVmOf("a");
        AtomicBoolean startedOver = new AtomicBoolean();

        // Only an activity that has given up on the host, and was retried, makes another call than this one.
        arena.before = request -> {
            if (request instanceof CallGuestRequest call && !startedOver.get()) {
                if (call.getRequest().hasReadOutput()) {
                    throw Status.UNAVAILABLE.asRuntimeException();
                }
                startedOver.set(true);
            }
        };
        await().atMost(Stack.PATIENCE).untilTrue(startedOver);
        arena.held.clear();

        assertThat(assertOnlyTheWinnerIsLeft(id, "a")).isEqualTo(vm);
        assertThat(stack.host.guest(vm).processes.values())
                .filteredOn(process -> process.getArgvList().contains("act"))
                .hasSize(1);
        assertThat(arena.events(id))
                .containsExactly("started:", "candidate_started:a", "candidate_finished:a", "finished:a");
    }

    @Test
    void theLeaderGivesUpTheOnlyRoomAndComesBack() {
        allowVms(1);

        String id = arena.start("\"concurrency\": 1,", "a:9", "b:1", "c:2");

        assertOnlyTheWinnerIsLeft(id, "a");
        assertThat(arena.ranking(id)).containsExactly("a:passed", "c:passed", "b:passed");
        assertThat(arena.commandsRunBy("a")).isOne();
    }

    @Test
    void keptSandboxesArePausedToMakeRoom() {
        allowVms(1);

        String id = arena.start("\"concurrency\": 1, \"keep\": \"all\",", "a:9", "b:fails", "c:2");

        arena.awaitEnd(id);
        assertThat(arena.candidates(id).findValuesAsText("sandbox_id"))
                .map(sandboxId -> client.sandbox(sandboxId).path("state").asText())
                .containsExactly("running", "paused", "paused");
    }

    @Test
    void aTimeoutIsNotBlamedOnACandidateWhoseDiskStalled() {
        arena.held.addAll(Set.of("a", "b"));
        String id = arena.start("\"candidate_timeout\": 60,", "a:9", "b:1");
        String stalled = arena.awaitVmOf("a");
        stack.host.setDiskStallAge(stalled, Duration.ofSeconds(5));
        arena.late.addAll(Set.of(stalled, arena.awaitVmOf("b")));

        arena.held.clear();

        assertThat(assertOnlyTheWinnerIsLeft(id, "a")).isNotEqualTo(stalled);
        assertThat(arena.ranking(id)).containsExactly("a:passed", "b:timed_out");
        assertThat(arena.candidates(id).findValuesAsText("attempts")).containsExactly("2", "1");
    }

    @Test
    void keptLosersGoOnlyWhileACandidateWaitsForDisk() {
        arena.held.add("c");
        String id = arena.start("\"concurrency\": 1, \"keep\": \"all\",", "a:9", "b:1", "c:2");
        String running = arena.awaitVmOf("c");
        Room room = stack.bean(Room.class);
        stack.host.setDiskStallAge(running, Duration.ZERO);
        room.relieveStalled();
        stack.host.setDiskStallAge(running, Duration.ofSeconds(5));
        backdateEvents(id);
        room.relieveStalled();
        assertThat(arena.vms()).hasSize(3);

        stack.host.setDiskStallAge(running, Duration.ZERO);
        room.relieveStalled();
        room.relieveStalled();
        arena.held.clear();

        arena.awaitEnd(id);
        assertThat(arena.vms()).containsExactlyInAnyOrder(arena.awaitVmOf("a"), running);
        assertThat(arena.candidates(id).at("/2/reason").asText()).contains("disk was full");
    }

    @Test
    void aPausedLoserGoesOnlyIfTheHostSaysThatItLacksDisk() {
        arena.held.add("b");
        String id = arena.start("\"concurrency\": 1, \"keep\": \"all\",", "a:9", "b:1", "c:2");
        String loser = arena.awaitVmOf("b");
        AtomicInteger refusals = new AtomicInteger();
        arena.before = request -> {
            if (request instanceof ReserveRequest && arena.sandboxesOf(id).contains(loser)) {
                backdateEvents(id);
                // Two refusals pause the kept sandboxes, and the third must cost nothing.
                stack.host.lacksDisk = refusals.incrementAndGet() > 3;
                throw Status.RESOURCE_EXHAUSTED.withDescription("no room").asRuntimeException();
            }
        };

        arena.held.clear();

        arena.awaitEnd(id);
        stack.host.lacksDisk = false;
        assertThat(refusals).hasValue(4);
        assertThat(arena.ranking(id)).containsExactly("a:passed", "c:passed", "b:passed");
        assertThat(arena.candidates(id).at("/2/reason").asText()).contains("disk was full");
    }

    private void backdateEvents(String id) {
        stack.catalog()
                .database()
                .update("UPDATE evaluation_events SET at_millis = at_millis - 60000 WHERE evaluation_id = ?", id);
    }

    @Test
    void cancelDoesNotWaitForACommand() {
        arena.held.add("b");
        String id = arena.start("\"concurrency\": 1, \"keep\": \"all\",", "a:1", "b:2", "c:3");
        arena.awaitVmOf("b");

        JsonNode cancelled =
                client.post("/v1/evaluations/" + id + "/cancel", "{}").expect(200);

        assertThat(cancelled.path("state").asText()).isEqualTo("cancelled");
        assertThat(cancelled.path("winner").isNull()).isTrue();
        assertThat(arena.ranking(id)).containsExactly("a:passed", "b:cancelled", "c:cancelled");
        assertNothingIsLeft(id);
    }

    @ParameterizedTest
    @CsvSource({"SaveSnapshotRequest, 1", "RestoreRequest, 1", "SaveSnapshotRequest, 2"})
    void aStragglerLeavesNothingAfterACancel(String call, int ordinal) {
        AtomicInteger seen = new AtomicInteger();
        CompletableFuture<Void> released = new CompletableFuture<>();
        arena.before = request -> {
            if (request.getClass().getSimpleName().equals(call) && seen.incrementAndGet() == ordinal) {
                released.join();
            }
        };
        String id = client.post("/v1/evaluations?wait=0", arena.body("", "a:1"))
                .json()
                .path("evaluation_id")
                .asText();
        try {
            await().atMost(Stack.PATIENCE).until(() -> seen.get() == ordinal);
            assertThat(client.post("/v1/evaluations/" + id + "/cancel", "")
                            .expect(200)
                            .path("state")
                            .asText())
                    .isEqualTo("cancelled");
        } finally {
            released.complete(null);
        }

        await().atMost(Stack.PATIENCE)
                .until(() -> !stack.bean(TemporalWorker.class).isRunning("default/evaluation/" + id));
        assertNothingIsLeft(id);
    }

    private void allowVms(int count) {
        Set<String> others = Set.copyOf(stack.host.sandboxes.keySet());
        arena.before = request -> {
            if (request instanceof ReserveRequest reserve
                    && stack.host.sandboxes.keySet().stream()
                                    .filter(vm -> !others.contains(vm)
                                            && !reserve.getSandboxIdsList().contains(vm))
                                    .count()
                            >= count) {
                throw Status.RESOURCE_EXHAUSTED.withDescription("no memory").asRuntimeException();
            }
        };
    }
}
