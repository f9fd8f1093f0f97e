package dev.ramet.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.fixtures.PostgresServer;
import dev.ramet.proto.host.RestoreRequest;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;

/** Two api replicas on one PostgreSQL and one Temporal. */
class ReplicasTest {
    private static PostgresServer postgres;
    private static Stack stack;
    private static final int SECOND_PORT = TemporalServer.freePort();
    private static ConfigurableApplicationContext second;

    /** One credential, at each replica. */
    private record Both(Client first, Client second) {
        static Both of(String credential) {
            return new Both(stack.as(credential), new Client(SECOND_PORT, credential));
        }

        Client at(int index) {
            return index % 2 == 0 ? first : second;
        }
    }

    @BeforeAll
    static void start() throws IOException {
        postgres = new PostgresServer("-F").start();
        stack = new Stack(_ -> postgres.url("ramet"));
        Migrate.run("migrate", "--ramet.catalog-url=" + postgres.url("ramet"));
        stack.startAll();
        second = stack.startReplica(SECOND_PORT);
        awaitBothReady();
    }

    @AfterAll
    static void stop() throws IOException {
        try (var _ = postgres;
                var _ = stack) {
            if (second != null) {
                second.close();
            }
        }
    }

    @Test
    void oneKeyRacedAtBothMakesOneSandbox() {
        Both tenant = tenant("idempotent");

        List<String> ids = Crowd.of(
                10,
                index -> tenant.at(index)
                        .post("/v1/sandboxes", "{}", "Idempotency-Key", "once")
                        .expect(201)
                        .path("sandbox_id")
                        .asText());

        assertThat(tenant.second().listIds("")).hasSize(1).containsAll(ids);
    }

    @Test
    void aQuotaHoldsForBothTogether() {
        Both tenant = tenant("bounded");
        operator()
                .send("PUT", "/v1/admin/tenants/bounded/quota", "{\"sandboxes\": 3}".getBytes(UTF_8))
                .expect(200);

        List<Reply> replies = Crowd.of(12, index -> tenant.at(index).post("/v1/sandboxes", "{}"));

        assertThat(replies)
                .filteredOn(reply -> reply.status() != 201)
                .hasSize(9)
                .allMatch(reply -> reply.json().path("code").asText().equals("quota_exceeded"));
        assertThat(tenant.first().listIds("")).hasSize(3);
    }

    @Test
    void aRateLimitHoldsForBothTogether() {
        Both tenant = tenant("limited");
        operator()
                .patch("/v1/admin/tenants/limited", "{\"requests_per_second\": 0.001, \"burst\": 7}")
                .expect(200);

        List<Reply> replies = Crowd.of(40, index -> tenant.at(index).get("/v1/sandboxes"));

        assertThat(replies)
                .filteredOn(reply -> reply.status() != 200)
                .hasSize(33)
                .allSatisfy(reply -> assertThat(Integer.parseInt(reply.headers().get("retry-after")))
                        .isBetween(900, 1001));
    }

    @Test
    void whatOneRevokesTheOtherRefusesAtOnce() throws IOException {
        Both tenant = tenant("revoking");
        String sandbox = "/v1/sandboxes/" + tenant.first().create("{}");
        Both guest =
                Both.of(tenant.first().get(sandbox).expect(200).path("token").asText());
        tenant.first()
                .send("PUT", sandbox + "/previews/80", "{}".getBytes(UTF_8))
                .expect(200);
        URI preview = URI.create(tenant.second()
                .get(sandbox + "/previews")
                .expect(200)
                .findValue("url")
                .asText());
        guest.second().get(sandbox).expect(200);
        assertThat(visitWithoutToken(preview)).contains(" 401 ");

        tenant.first().delete(sandbox + "/previews/80").expect(204);
        assertThat(visitWithoutToken(preview)).contains(" 404 ");

        tenant.first().post("/v1/signing-keys/rotate", "").expect(200);
        guest.second().get(sandbox).expectProblem(401, "unauthorized", "rotated");

        operator()
                .delete("/v1/admin/tenants/revoking/keys/"
                        + Tenants.idOfApiKey(tenant.first().credential()))
                .expect(204);
        tenant.second().get(sandbox).expectProblem(401, "unauthorized", "revoked");
    }

    @Test
    void theAuditLogHasWhatEachHasDone() {
        Both tenant = tenant("audited");
        List<String> ids = Crowd.of(2, index -> tenant.at(index).create("{}"));

        for (Client reader : List.of(tenant.first(), tenant.second())) {
            await().atMost(Stack.PATIENCE)
                    .untilAsserted(
                            () -> assertThat(reader.get("/v1/audit").expect(200).toString())
                                    .contains(ids));
        }
    }

    @Test
    void aRunAndAnEvaluationAreDrivenFromEither() {
        Both tenant = tenant("driving");
        String run = "/v1/runs/"
                + tenant.first()
                        .post("/v1/runs", "{}")
                        .expect(201)
                        .path("run_id")
                        .asText();
        for (int index = 0; index < 4; index++) {
            String step = "{\"key\": \"k%d\", \"command\": \"true\"}".formatted(index / 2);
            assertThat(tenant.at(index)
                            .post(run + "/steps", step)
                            .expect(200)
                            .path("attempts")
                            .asInt())
                    .isEqualTo(1);
        }
        String evaluation = "/v1/evaluations/"
                + tenant.first()
                        .post("/v1/evaluations", """
                                {"source": "%s", "judge": "judge", "candidates": [{"name": "a"}, {"name": "b"}, {"name": "c"}]}
                                """.formatted(tenant.second().create("{}")))
                        .expect(201)
                        .path("evaluation_id")
                        .asText();

        assertThat(tenant.second()
                        .get(evaluation + "?wait=90")
                        .expect(200)
                        .path("state")
                        .asText())
                .isEqualTo("completed");
        assertThat(tenant.second().get(evaluation + "/events").expect(200).findValuesAsText("type"))
                .filteredOn("candidate_finished"::equals)
                .hasSize(3);
        assertThat(tenant.second().get(run + "/steps").expect(200).path("steps"))
                .hasSize(2);
    }

    @Test
    void oneRunsTheJobsAndTheOtherTakesOver() {
        Both tenant = tenant("expiring");
        await().atMost(Stack.PATIENCE).until(() -> leads(tenant.first()) != leads(tenant.second()));
        boolean firstLeads = leads(tenant.first());
        if (firstLeads) {
            stack.stopApi();
        } else {
            second.close();
        }
        try {
            Client survivor = tenant.at(firstLeads ? 1 : 0);
            String id = survivor.create("{\"max_lifetime\": 0.001}");

            await().atMost(Stack.PATIENCE).until(() -> stack.host.vmsOf(id).isEmpty());
            assertThat(survivor.stateOf(id)).isEqualTo("destroyed");
        } finally {
            if (firstLeads) {
                stack.startApi();
            } else {
                second = stack.startReplica(SECOND_PORT);
            }
            awaitBothReady();
        }
    }

    @Test
    void aCrashOfPostgresIsUnavailableAndTheOperationUnderWayFinishesAfterIt() throws IOException {
        Both tenant = tenant("patient");
        String operation;
        try (var _ = new Gate(stack.host, RestoreRequest.class::isInstance)) {
            operation = tenant.first().begin("/v1/sandboxes", "{}");
            postgres.crash();
        }
        try {
            Crowd.of(2, index -> {
                tenant.at(index).post("/v1/sandboxes", "{}").expectProblem(503, "unavailable", "PostgreSQL");
                return tenant.at(index).get("/readyz").expectProblem(503, "unavailable", "the catalog");
            });
        } finally {
            postgres.start();
            awaitBothReady();
        }

        assertThat(tenant.second().outcomeOf(operation).path("state").asText()).isEqualTo("succeeded");
        assertThat(tenant.second().listIds("state=running")).hasSize(1);
    }

    @Test
    void aReplicaRefusesToMakeASecretsKeyOfItsOwn() {
        assertThatThrownBy(() -> stack.startReplica(0, "--ramet.secrets-key-file="))
                .rootCause()
                .hasMessageContaining("--ramet.secrets-key-file is required with PostgreSQL");
    }

    private static Both tenant(String id) {
        operator()
                .post("/v1/admin/tenants", "{\"tenant_id\": \"%s\"}".formatted(id))
                .expect(201);
        return Both.of(operator()
                .post("/v1/admin/tenants/" + id + "/keys", "{\"name\": \"first\"}")
                .expect(201)
                .path("api_key")
                .asText());
    }

    private static Client operator() {
        return stack.as(Stack.OPERATOR_KEY);
    }

    private static boolean leads(Client replica) {
        return replica.get("/metrics").body().toStringUtf8().contains("ramet_replica_elected 1");
    }

    private static void awaitBothReady() {
        stack.awaitReady();
        await().atMost(Stack.PATIENCE)
                .until(() -> new Client(SECOND_PORT, null).get("/readyz").status() == 200);
    }

    /** Returns the status line. */
    private static String visitWithoutToken(URI preview) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), preview.getPort())) {
            socket.getOutputStream()
                    .write("GET / HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n"
                            .formatted(preview.getAuthority())
                            .getBytes(UTF_8));
            return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
        }
    }
}
