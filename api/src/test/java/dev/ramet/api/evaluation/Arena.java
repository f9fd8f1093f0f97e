package dev.ramet.api.evaluation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import dev.ramet.api.Client;
import dev.ramet.api.FakeGuest;
import dev.ramet.api.Stack;
import dev.ramet.proto.guest.Exit;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.OutputChunk;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.host.CallGuestRequest;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.SandboxStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One source sandbox, and guests for its evaluations. A candidate's variables say how it does: its command exits with
 * EXIT once its NAME is no longer held, and the score prints SCORE.
 */
final class Arena {
    final Stack stack;
    final Client client;
    final String source;
    final Set<String> held = ConcurrentHashMap.newKeySet();

    /** The VMs in which the command times out. */
    final Set<String> late = ConcurrentHashMap.newKeySet();

    /** Sees each request to the host first, and may block or throw. */
    volatile Consumer<Object> before = _ -> {};

    private final Map<String, String> namesByVm = new ConcurrentHashMap<>();
    private final Set<String> acting = ConcurrentHashMap.newKeySet();

    Arena(Stack stack) {
        this.stack = stack;
        this.client = stack.client;
        this.source = client.create("{}");
    }

    void open() {
        stack.host.before = request -> {
            before.accept(request);
            if (request instanceof RestoreRequest restore && restore.containsEnv("NAME")) {
                namesByVm.put(restore.getSandboxId(), restore.getEnvOrThrow("NAME"));
            }
            if (request instanceof CallGuestRequest call && namesByVm.containsKey(call.getSandboxId())) {
                FakeGuest guest = stack.host.guest(call.getSandboxId());
                Map<String, String> env =
                        stack.host.restores.get(call.getSandboxId()).getEnvMap();
                guest.override = asked -> asked.hasReadOutput() ? output(call.getSandboxId(), env, asked) : null;
                if (call.getRequest().getStartProcess().getArgvList().contains("act")) {
                    acting.add(call.getSandboxId());
                }
            }
        };
    }

    /** Each candidate is NAME:SCORE, or NAME:fails. {@code options} are more fields, each followed by a comma. */
    String body(String options, String... candidates) {
        String list = Stream.of(candidates)
                .map(each -> each.split(":", -1))
                .map(each -> """
                        {"name": "%s", "command": "act", "env": {"NAME": "%1$s", "SCORE": "%s", "EXIT": "%d"}}
                        """.formatted(each[0], each[1], each[1].equals("fails") ? 1 : 0))
                .collect(Collectors.joining(","));
        return """
                {%s "source": "%s", "judge": "judge", "score": "score", "candidates": [%s]}
                """.formatted(options, source, list);
    }

    /** Returns the evaluation's id. */
    String start(String options, String... candidates) {
        return client.post("/v1/evaluations", body(options, candidates))
                .expect(201)
                .path("evaluation_id")
                .asText();
    }

    JsonNode awaitEnd(String id) {
        JsonNode evaluation = client.get("/v1/evaluations/" + id + "?wait=90").expect(200);
        assertThat(evaluation.path("finished_at").isNull()).as("%s", evaluation).isFalse();
        return evaluation;
    }

    JsonNode candidates(String id) {
        return client.get("/v1/evaluations/" + id + "/candidates?limit=1000")
                .expect(200)
                .path("candidates");
    }

    /** Each as NAME:STATUS. */
    List<String> ranking(String id) {
        return pairs(candidates(id), "name", "status");
    }

    /** Each as TYPE:CANDIDATE. */
    List<String> events(String id) {
        return pairs(client.get("/v1/evaluations/" + id + "/events").expect(200).path("events"), "type", "candidate");
    }

    void awaitEvent(String id, String event) {
        await().atMost(Stack.PATIENCE).until(() -> events(id).contains(event));
    }

    /** Waits until a VM that the host has is running that candidate's command. */
    String awaitVmOf(String name) {
        return await().atMost(Stack.PATIENCE)
                .until(
                        () -> vms().stream()
                                .filter(vm -> name.equals(namesByVm.get(vm)) && acting.contains(vm))
                                .filter(vm -> !hasFailed(vm))
                                .findFirst(),
                        Optional::isPresent)
                .orElseThrow();
    }

    long commandsRunBy(String name) {
        return namesByVm.keySet().stream()
                .filter(vm -> name.equals(namesByVm.get(vm)) && acting.contains(vm))
                .count();
    }

    /** The candidates' VMs that the host has. */
    List<String> vms() {
        return namesByVm.keySet().stream()
                .filter(stack.host.sandboxes::containsKey)
                .toList();
    }

    List<String> sandboxesOf(String id) {
        return client.listIds("label=ramet.evaluation=" + id);
    }

    private boolean hasFailed(String vm) {
        SandboxStatus status = stack.host.sandboxes.get(vm);
        return status == null || status.getState() == SandboxStatus.State.FAILED;
    }

    private Response output(String vm, Map<String, String> env, Request call) {
        String script = stack.host
                .guest(vm)
                .processes
                .get(call.getReadOutput().getProcessId())
                .getArgv(2);
        if (script.equals("act") && held.contains(env.get("NAME"))) {
            return Response.newBuilder().setOutput(Output.getDefaultInstance()).build();
        }
        ByteString stdout = ByteString.copyFromUtf8(
                switch (script) {
                    case "act" -> "a long log\n".repeat(1000);
                    case "score" -> env.get("SCORE");
                    default -> "";
                });
        return Response.newBuilder()
                .setOutput(Output.newBuilder()
                        .addChunks(OutputChunk.newBuilder()
                                .setStream(OutputChunk.Stream.STDOUT)
                                .setData(stdout))
                        .setNextOffset(stdout.size())
                        .setExit(Exit.newBuilder()
                                .setTimedOut(script.equals("act") && late.contains(vm))
                                .setExitCode(script.equals("act") ? Integer.parseInt(env.get("EXIT")) : 0)))
                .build();
    }

    private static List<String> pairs(JsonNode list, String first, String second) {
        return list.valueStream()
                .map(each -> each.path(first).asText() + ":" + each.path(second).asText(""))
                .toList();
    }
}
