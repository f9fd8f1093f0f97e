package dev.ramet.api.evaluation;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.api.Client;
import dev.ramet.proto.host.SaveSnapshotRequest;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RoutesTest extends InArena {
    private static final String ROUTE = "/v1/evaluations";

    @Test
    void oneKeyIsOneEvaluation() {
        String body = arena.body("", "a:1");
        List<String> ids = IntStream.range(0, 10)
                .boxed()
                .gather(Gatherers.mapConcurrent(10, _ -> startUnder("once", body)))
                .toList();

        assertThat(ids).containsOnly(ids.getFirst());
        assertOnlyTheWinnerIsLeft(ids.getFirst(), "a");
        client.delete("/v1/sandboxes/" + arena.source).expect(204);
        assertThat(startUnder("once", body)).isEqualTo(ids.getFirst());
        assertThat(arena.commandsRunBy("a")).isOne();
        client.post(ROUTE, arena.body("", "a:2"), "Idempotency-Key", "once")
                .expectProblem(409, "conflict", "different evaluation");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            "candidates": []                                            | candidates: must have from 1 to 10000
            "candidates": [{"name": "a"}, {"name": "a"}]                | candidates.1.name: 'a' is an earlier
            "candidates": [{}]                                          | candidates.0.name: must not be missing
            "candidates": [{"name": "a", "cmd": "x"}]                   | candidates.0.cmd: unknown field
            "candidates": [{"name": "a", "command": 1}]                 | candidates.0.command: must be a string or
            "candidates": [{"name": "a", "env": {"A=": "b"}}]           | candidates.0.env key
            "candidates": [{"name": "a", "files": {"f": {"artifact_id": "x"}}}] | candidates.0.files 'f': There is no
            "strategy": "best"                                          | strategy: must be one of [highest, lowest
            "keep": "some"                                              | keep: must be one of
            "concurrency": 257                                          | concurrency: must be from 1 to 256
            "candidate_timeout": 0                                      | candidate_timeout: must be more than 0
            "judge": []                                                 | judge: must name a program
            "collect": [""]                                             | collect: must not be missing or empty
            "tenant_id": "default"                                      | tenant_id: unknown field
            """)
    void badInputIsRefusedByName(String fields, String cause) {
        client.post(ROUTE, "{\"source\": \"%s\", %s}".formatted(arena.source, fields))
                .expectProblem(400, "invalid_request", cause);
    }

    @Test
    void aSourceThatCannotBeCapturedIsTheProblem() {
        client.post(ROUTE, arena.body("", "a:1").replace(arena.source, "nobody"))
                .expectProblem(404, "sandbox_not_found", "'nobody'");
        arena.before = request -> {
            if (request instanceof SaveSnapshotRequest) {
                throw Status.FAILED_PRECONDITION
                        .withDescription("it has just died")
                        .asRuntimeException();
            }
        };

        client.post(ROUTE, arena.body("", "a:1")).expectProblem(409, "sandbox_failed", "it has just died");

        assertThat(storedSnapshots()).isEmpty();
    }

    @Test
    void tenThousandCandidatesAreAdmittedPagedAndCancelled() {
        arena.held.add("first");
        String rest = IntStream.range(1, 10_000)
                .mapToObj(index ->
                        ",{\"name\": \"c%d\", \"command\": \"act\", \"files\": {\"f\": \"x\"}}".formatted(index))
                .collect(Collectors.joining());
        String id =
                startUnder("many", arena.body("\"concurrency\": 1,", "first:1").replace("]}", rest + "]}"));
        String candidates = ROUTE + "/" + id + "/candidates?limit=2";
        String cursor = client.get(candidates).expect(200).path("next_cursor").asText();

        JsonNode cancelled = client.post(ROUTE + "/" + id + "/cancel", "").expect(200);

        assertThat(cancelled.path("finished_count").asInt()).isEqualTo(10_000);
        assertThat(client.get(candidates + "&cursor=" + cursor).expect(200).findValuesAsText("name"))
                .containsExactly("c2", "c3");
        JsonNode first = client.get(ROUTE + "/" + id + "/events").expect(200);
        assertThat(first.path("next_after").asInt()).isEqualTo(1000);
        assertThat(first.path("ended").asBoolean()).isFalse();
        assertThat(client.get(ROUTE + "/" + id + "/events?after=10000")
                        .expect(200)
                        .path("ended")
                        .asBoolean())
                .isTrue();
    }

    @Test
    void evaluationsAreListedAndDeletedAndWhatTheyKeptStays() {
        arena.held.add("a");
        String id = arena.start("", "a:1");
        client.delete(ROUTE + "/" + id).expectProblem(409, "conflict", "has not ended");
        assertThat(listed("state=running")).contains(id);
        arena.held.clear();
        String winner = assertOnlyTheWinnerIsLeft(id, "a");
        String later = arena.start("", "b:fails");
        arena.awaitEnd(later);
        assertThat(listed("state=completed")).endsWith(id, later);
        assertThat(client.post(ROUTE + "/" + id + "/cancel", "")
                        .expect(200)
                        .path("state")
                        .asText())
                .isEqualTo("completed");

        client.delete(ROUTE + "/" + id).expect(204);
        client.delete(ROUTE + "/" + id).expect(204);

        client.get(ROUTE + "/" + id).expectProblem(404, "not_found", id);
        assertThat(listed("state=completed")).doesNotContain(id);
        assertThat(client.sandbox(winner).path("state").asText()).isEqualTo("running");
    }

    @Test
    void onlyTheTenantsApiKeyReachesAnEvaluation() {
        String id = arena.start("", "a:fails");
        String strangersKey = "ramet_" + "e4".repeat(24);
        stack.catalog().tenants().registerApiKey("onlooker", "test", strangersKey);
        Client token = stack.as(client.sandbox(arena.source).path("token").asText());

        for (String path : List.of("", "/candidates", "/events")) {
            stack.as(strangersKey).get(ROUTE + "/" + id + path).expect(404);
            token.get(ROUTE + "/" + id + path).expect(403);
        }
        stack.as(strangersKey).post(ROUTE + "/" + id + "/cancel", "").expect(404);
        stack.as(strangersKey).post(ROUTE, arena.body("", "a:1")).expect(404);
        token.post(ROUTE, arena.body("", "a:1")).expect(403);
        arena.awaitEnd(id);
        stack.as(strangersKey).delete(ROUTE + "/" + id).expect(404);
    }

    private String startUnder(String key, String body) {
        return client.post(ROUTE, body, "Idempotency-Key", key)
                .expect(201)
                .path("evaluation_id")
                .asText();
    }

    /** One a page, to exercise the cursor. */
    private List<String> listed(String filter) {
        List<String> ids = new ArrayList<>();
        String query = ROUTE + "?limit=1&" + filter;
        for (JsonNode page = client.get(query).expect(200); ; ) {
            ids.addAll(page.findValuesAsText("evaluation_id"));
            if (page.path("next_cursor").isNull()) {
                return ids;
            }
            page = client.get(query + "&cursor=" + page.path("next_cursor").asText())
                    .expect(200);
        }
    }
}
