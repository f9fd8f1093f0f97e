package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.proto.host.SaveSnapshotRequest;
import io.grpc.Status;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class TimersTest {
    private static final String TRUE = "{\"command\": \"true\"}";

    private final Client client;
    private final FakeHost host;

    TimersTest(Stack stack) {
        client = stack.client;
        host = stack.host;
    }

    @Test
    void onlyAPauseByTheDefaultTimeoutWakesASandboxThatDidNotAskForIt() {
        String unset = client.create("{}");
        String takenOver = client.create("{}");
        String refusing = client.create("{\"auto_resume\": false}");
        String chosen = client.create("{\"idle_timeout\": 900}");
        String never = client.create("{\"idle_timeout\": 0}");
        String early = client.create("{}");
        List<String> idle = List.of(unset, takenOver, refusing, chosen);
        host.setIdle(never, Duration.ofDays(1));
        host.setIdle(early, Duration.ofSeconds(899));
        idle.forEach(id -> host.setIdle(id, Duration.ofMinutes(15)));

        await().atMost(Stack.PATIENCE)
                .until(() -> idle.stream().allMatch(id -> host.vmsOf(id).isEmpty()));
        client.act(takenOver, "pause", "").expect(200);

        client.act(unset, "exec", TRUE).expect(200);
        assertThat(List.of(takenOver, refusing, chosen))
                .allSatisfy(id -> client.act(id, "exec", TRUE).expectProblem(409, "sandbox_paused", id));
        assertThat(List.of(never, early)).map(client::stateOf).containsOnly("running");
    }

    @Test
    void aRefusedIdlePauseIsNoFailureAndIsNotTriedAgainAtOnce(Stack stack) {
        String id = client.create("{\"idle_timeout\": 60}");
        List<SaveSnapshotRequest> saves = new CopyOnWriteArrayList<>();
        host.before = request -> {
            if (request instanceof SaveSnapshotRequest save
                    && save.getSandboxId().equals(id)) {
                saves.add(save);
                throw Status.ABORTED.asRuntimeException();
            }
        };
        long startNanos = System.nanoTime();

        host.setIdle(id, Duration.ofMinutes(1));

        await().atMost(Stack.PATIENCE).until(() -> !saves.isEmpty());
        int listings = host.listings.get();
        await().atMost(Stack.PATIENCE).until(() -> host.listings.get() >= listings + 3);
        client.patch("/v1/sandboxes/" + id, "{\"idle_timeout\": 0}").expect(200);
        await().atMost(Stack.PATIENCE)
                .untilAsserted(() -> assertThat(stack.catalog()
                                .database()
                                .sql("SELECT state FROM operations WHERE target_id = ? AND kind = 'pause'", id)
                                .query(String.class)
                                .list())
                        .containsOnly("succeeded"));
        assertThat(client.stateOf(id)).isEqualTo("running");
        assertThat(saves.getFirst().getMinIdleMillis()).isEqualTo(60_000);
        assertThat(saves.size())
                .as("at most one try in five seconds")
                .isLessThanOrEqualTo(1
                        + (int) Duration.ofNanos(System.nanoTime() - startNanos).dividedBy(Duration.ofSeconds(5)));
    }

    @Test
    void idlePausesThatAwaitAdmissionCountTowardsTheFour(Stack stack) {
        List<String> ids = Crowd.of(6, _ -> client.create("{\"idle_timeout\": 60}"));
        TemporalWorker temporal = stack.bean(TemporalWorker.class);
        Supplier<Long> started = () -> ids.stream()
                .filter(id -> temporal.isRunning("default/pause/idle-" + id))
                .count();

        // Nothing is admitted while this transaction is open.
        long startedUnadmitted = stack.catalog().database().write(() -> {
            ids.forEach(id -> host.setIdle(id, Duration.ofMinutes(1)));
            await().atMost(Stack.PATIENCE).until(() -> started.get() >= 4);
            int listings = host.listings.get();
            await().atMost(Stack.PATIENCE).until(() -> host.listings.get() >= listings + 2);
            return started.get();
        });

        assertThat(startedUnadmitted).isEqualTo(4);
        await().atMost(Stack.PATIENCE)
                .until(() -> ids.stream().allMatch(id -> host.vmsOf(id).isEmpty()));
    }

    @Test
    void aSandboxPastItsLifetimeIsDestroyedAndSaysWhy() {
        String id = client.create("{\"max_lifetime\": 0.001}");

        await().atMost(Stack.PATIENCE).until(() -> host.vmsOf(id).isEmpty());

        assertThat(client.sandbox(id).toString()).contains("\"state\":\"destroyed\"", "run for its max_lifetime");
        client.act(id, "exec", TRUE).expectProblem(404, "sandbox_not_found", "max_lifetime");
    }

    @Test
    void anUpdateReplacesWhatItNamesOnceForEachKey() {
        String id = client.create("{\"labels\": {\"a\": \"1\"}}");
        String path = "/v1/sandboxes/" + id;
        assertThat(client.sandbox(id).toString())
                .contains("\"idle_timeout\":900.0,\"max_lifetime\":null,\"auto_resume\":null");

        assertThat(client.patch(path, "{\"idle_timeout\": 5000}", "Idempotency-Key", "update")
                        .expect(200)
                        .toString())
                .contains("\"labels\":{\"a\":\"1\"},\"idle_timeout\":5000.0");
        client.patch(path, "{\"labels\": {\"b\": \"2\"}, \"idle_timeout\": 0}").expect(200);

        assertThat(client.patch(path, "{\"idle_timeout\": 5000}", "Idempotency-Key", "update")
                        .expect(200)
                        .toString())
                .contains("\"labels\":{\"b\":\"2\"},\"idle_timeout\":null");
        client.patch(path, "{}", "Idempotency-Key", "update").expectProblem(409, "conflict", "different request");
        client.patch(path, "{\"labels\": {\"a=\": \"1\"}}")
                .expectProblem(400, "invalid_request", "must not contain '='");
        client.delete(path).expect(204);
        client.patch(path, "{}").expectProblem(404, "sandbox_not_found", "was destroyed");
    }
}
