package dev.ramet.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.admission.Admission;
import dev.ramet.activities.admission.Proposal;
import dev.ramet.activities.catalog.Plan;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.proto.host.ConfigureNetworkRequest;
import dev.ramet.proto.host.Denial;
import dev.ramet.proto.host.NetworkSettings;
import dev.ramet.proto.host.ReserveRequest;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.SaveSnapshotRequest;
import dev.ramet.workflows.sandbox.ForkSandbox;
import io.grpc.Status;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How egress and API access get from a request to the host, and stay in step with the catalog. */
@ExtendWith(SharedStack.class)
class EgressTest {
    private static final String ONE = allow("one.test");
    private static final String TWO = allow("two.test");

    private final Stack stack;
    private final Client client;
    private final FakeHost host;

    EgressTest(Stack stack) {
        this.stack = stack;
        this.client = stack.client;
        this.host = stack.host;
    }

    @Test
    void aPlainSandboxIsOpenAndItsForkNeedsNoFurtherCall() {
        List<Object> calls = new CopyOnWriteArrayList<>();
        host.before = calls::add;
        String id = client.create("{}");

        String child = fork(id, "{}");

        assertThat(host.restores.get(child).getNetwork())
                .isEqualTo(NetworkSettings.newBuilder()
                        .setRevision(1)
                        .setOpen(true)
                        .build());
        assertThat(client.sandbox(id).path("egress")).hasToString("{\"open\":true}");
        assertThat(calls)
                .noneMatch(call -> call instanceof ConfigureNetworkRequest push
                        && Set.of(id, child).contains(push.getSandboxId()));
    }

    @Test
    void forksAndRestoresInheritAndARollbackKeepsTheCurrentSettings() {
        String id = client.create("""
                {"egress": {"allow": ["One.Test.", "one.test", "203.0.113.0/24:443"]}, "api_access": true}""");
        List<String> rules = List.of("one.test", "203.0.113.0/24:443");
        String snapshot = client.snapshot(id);
        String child = fork(id, "{}");
        String opened = fork(id, "{\"egress\": {\"open\": true}, \"api_access\": false}");
        patch(id, allow()).expect(200);
        client.act(id, "rollback", "{\"snapshot_id\": \"%s\"}".formatted(snapshot))
                .expect(200);
        String restored = firstOf(client.post("/v1/snapshots/" + snapshot + "/restores", ""));

        assertThat(List.of(child, restored)).allSatisfy(heir -> {
            assertThat(inForce(heir).getAllowList()).isEqualTo(rules);
            assertThat(inForce(heir).getOpen()).isFalse();
            assertThat(inForce(heir).getApiAccess().getUrl()).isEqualTo("http://127.0.0.1:" + client.port());
        });
        assertThat(inForce(opened).getOpen()).isTrue();
        assertThat(inForce(opened).hasApiAccess()).isFalse();
        assertThat(inForce(id).getAllowList()).isEmpty();
        assertThat(client.sandbox(id).path("egress")).hasToString("{\"allow\":[]}");

        Client relay = stack.as(inForce(child).getApiAccess().getToken());
        assertThat(relay.sandbox(child).path("api_access").asBoolean()).isTrue();
        relay.get("/v1/sandboxes/" + id).expect(403);
        stack.as(inForce(id).getApiAccess().getToken()).sandbox(id);
    }

    @Test
    void aPausedSandboxTakesAChangeWhenItResumesAndPassesItOnBefore() {
        String id = client.create(ONE);
        client.act(id, "pause", "").expect(200);
        patch(id, TWO).expect(200);
        String child = fork(id, "{}");
        String restored = firstOf(client.post("/v1/snapshots/" + client.snapshot(id) + "/restores", ""));
        client.act(id, "resume", "").expect(200);

        assertThat(List.of(id + "v1", child, restored))
                .allSatisfy(
                        vmId -> assertThat(host.restores.get(vmId).getNetwork().getAllowList())
                                .containsExactly("two.test"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"resume", "rollback", "forks"})
    void aChangeWaitsForAVmThatIsStartingWithOlderSettings(String route) {
        String id = client.create(ONE);
        String body = route.equals("rollback") ? "{\"snapshot_id\": \"%s\"}".formatted(client.snapshot(id)) : "{}";
        if (route.equals("resume")) {
            client.act(id, "pause", "").expect(200);
        }
        String operation;
        CompletableFuture<Reply> change;
        try (Gate gate = new Gate(host, RestoreRequest.class::isInstance)) {
            operation = client.begin("/v1/sandboxes/" + id + "/" + route, body);
            gate.awaitArrival();
            change = CompletableFuture.supplyAsync(() -> patch(id, TWO));
            await().until(() -> client.sandbox(id).path("egress").toString().contains("two.test"));
            int listings = host.listings.get();
            await().until(() -> change.isDone() || host.listings.get() > listings + 3);
            assertThat(change).isNotDone();
        }
        change.join().expect(200);
        Map<String, NetworkSettings> whenAcknowledged = Map.copyOf(host.networks);

        JsonNode started = client.outcomeOf(operation).at("/sandboxes/0");
        String vmId = vmOf(started.path("sandbox_id").asText());
        assertThat(host.restores.get(vmId).getNetwork().getAllowList()).containsExactly("one.test");
        assertThat(whenAcknowledged.get(vmId).getAllowList()).containsExactly("two.test");
        assertThat(started.at("/egress/allow/0").asText()).isEqualTo("two.test");
    }

    @Test
    void aForkThatWaitsForRoomTakesTheChangeExceptWhereItWasGivenItsOwn() {
        String id = client.create(ONE);
        String operation;
        try (Gate gate = new Gate(host, ReserveRequest.class::isInstance)) {
            operation = client.begin("/v1/sandboxes/" + id + "/forks", "{\"api_access\": false}");
            gate.awaitArrival();
            patch(id, "{\"egress\": {\"allow\": []}, \"api_access\": true}").expect(200);
        }

        String child = client.outcomeOf(operation).at("/sandboxes/0/sandbox_id").asText();
        assertThat(host.restores.get(child).getNetwork())
                .isEqualTo(NetworkSettings.newBuilder().setRevision(2).build());
    }

    @Test
    void aForkThatWasPlannedBeforeAChangeIsRecordedWithIt() {
        String id = client.create(ONE);
        byte[] input = StrictJson.write(Map.of("sandbox", id)).getBytes(UTF_8);
        Proposal proposal =
                stack.bean(Admission.class).propose(StrictJson.readObject(input, ForkSandbox.Request.class), id);
        Plan plan = proposal.planner().get();
        patch(id, TWO).expect(200);

        String child = stack.catalog()
                .operations()
                .begin(proposal.ticket(), plan, "never started")
                .sandboxIds()
                .getFirst();

        assertThat(client.sandbox(child).at("/egress/allow/0").asText()).isEqualTo("two.test");
    }

    @Test
    void aSnapshotThatIsBeingSavedTakesTheChange() {
        String id = client.create(ONE);
        String operation;
        try (Gate gate = new Gate(host, SaveSnapshotRequest.class::isInstance)) {
            operation = client.begin("/v1/sandboxes/" + id + "/snapshots", "");
            gate.awaitArrival();
            patch(id, TWO).expect(200);
        }

        String snapshot =
                client.outcomeOf(operation).at("/snapshot/snapshot_id").asText();
        assertThat(inForce(firstOf(client.post("/v1/snapshots/" + snapshot + "/restores", "")))
                        .getAllowList())
                .containsExactly("two.test");
    }

    @Test
    void aChangeThatTheHostMissesIsUnavailableUntilItIsInForceAndNeverUndoesALaterOne() {
        String id = client.create(ONE);
        host.refuse(ConfigureNetworkRequest.class, Status.INTERNAL.withDescription("nft failed"));
        for (int attempt = 0; attempt < 2; attempt++) {
            patch(id, TWO, "Idempotency-Key", id).expectProblem(503, "unavailable", "not in force yet");
        }

        host.before = _ -> {};
        await("the reconciler's push").until(() -> inForce(id).getAllowList().equals(List.of("two.test")));
        patch(id, allow()).expect(200);
        patch(id, TWO, "Idempotency-Key", id).expect(200);
        patch(id, ONE, "Idempotency-Key", id).expectProblem(409, "conflict", "different request");

        assertThat(inForce(id))
                .isEqualTo(NetworkSettings.newBuilder().setRevision(3).build());
    }

    @Test
    void aVmWithoutANetworkRefusesAChangeUntilItIsStartedAgain() {
        String id = client.create(allow());
        host.networks.remove(id);

        patch(id, ONE).expectProblem(409, "conflict", "without a network");
        patch(id, "{\"labels\": {\"a\": \"b\"}}").expect(200);
        client.act(id, "pause", "").expect(200);
        client.act(id, "resume", "").expect(200);
        assertThat(inForce(id).getAllowList()).isEmpty();
        patch(id, ONE).expect(200);

        assertThat(inForce(id).getAllowList()).containsExactly("one.test");
    }

    @Test
    void aSandboxTokenChangesNothingAndItsForksInherit() {
        String id = client.create(ONE);
        Client guest = stack.as(client.sandbox(id).path("token").asText());

        for (String body : List.of("{\"egress\": {\"open\": true}}", "{\"secrets\": {}}", "{\"api_access\": true}")) {
            guest.act(id, "forks", body).expectProblem(400, "invalid_request", "cannot be set with a sandbox token");
            guest.patch("/v1/sandboxes/" + id, body).expect(403);
        }
        guest.get("/v1/sandboxes/" + id + "/denials").expect(403);
        guest.post("/v1/secrets", "{}").expect(403);

        assertThat(inForce(firstOf(guest.act(id, "forks", ""))).getAllowList()).containsExactly("one.test");
    }

    @Test
    void denialsComeFromTheSandboxesCurrentVm() {
        String id = client.create(ONE);
        String path = "/v1/sandboxes/" + id + "/denials";
        client.act(id, "pause", "").expect(200);
        assertThat(client.get(path).expect(200)).hasToString("{\"denials\":[]}");
        client.act(id, "resume", "").expect(200);
        Denial denial = Denial.newBuilder()
                .setProtocol("dns")
                .setHost("two.test")
                .setReason("not_allowed")
                .setCount(3)
                .setLastUnixMillis(1000)
                .build();
        host.denials.put(
                vmOf(id), List.of(denial, denial.toBuilder().setPort(443).build()));

        JsonNode denials = client.get(path).expect(200).path("denials");
        assertThat(denials.get(0)).hasToString("""
                {"protocol":"dns","host":"two.test","port":null,"reason":"not_allowed","count":3,\
                "last_at":"1970-01-01T00:00:01Z"}""");
        assertThat(denials.at("/1/port").asInt()).isEqualTo(443);
        client.delete("/v1/sandboxes/" + id).expect(204);
        client.get(path).expectProblem(404, "sandbox_not_found", "destroyed");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {}                                     | egress: must be either
            {"open": false}                        | egress: must be either
            {"open": true, "allow": []}            | egress: must be either
            {"allow": "one.test"}                  | egress.allow: must be a list
            {"allow": [null]}                      | egress.allow.0: must not be null
            {"allow": ["a.test", "https://b.test"]} | egress.allow.1: an egress rule is not a URL
            {"deny": []}                           | egress.deny: unknown field
            """)
    void badEgressIsRefusedWithItsCause(String egress, String cause) {
        client.post("/v1/sandboxes", "{\"egress\": " + egress + "}").expectProblem(400, "invalid_request", cause);
    }

    @Test
    void rulesAreBoundedForOneSandboxAndForAllOfAFork() {
        String[] rules = IntStream.range(0, 257)
                .mapToObj(index -> "a".repeat(60) + "." + "b".repeat(20) + index + ".test")
                .toArray(String[]::new);
        client.post("/v1/sandboxes", allow(rules))
                .expectProblem(400, "invalid_request", "at most 256 entries, not 257");

        client.act(client.create(allow(Arrays.copyOf(rules, 256))), "forks", "{\"count\": 1000}")
                .expectProblem(400, "invalid_request", "count: must be at most");
    }

    private Reply patch(String id, String json, String... headers) {
        return client.patch("/v1/sandboxes/" + id, json, headers);
    }

    private String fork(String id, String json) {
        return firstOf(client.act(id, "forks", json));
    }

    private NetworkSettings inForce(String id) {
        return stack.networkOf(id);
    }

    private String vmOf(String id) {
        return stack.catalog().sandboxes().find(id).orElseThrow().vmId();
    }

    private static String firstOf(Reply made) {
        return made.expect(201).at("/sandboxes/0/sandbox_id").asText();
    }

    private static String allow(String... rules) {
        return StrictJson.write(Map.of("egress", Map.of("allow", rules)));
    }
}
