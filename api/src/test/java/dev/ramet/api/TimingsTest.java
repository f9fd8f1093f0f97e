package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import dev.ramet.proto.host.PhaseTime;
import dev.ramet.proto.host.RestoreRequest;
import io.grpc.Status;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.trace.v1.Span;
import io.temporal.api.common.v1.Payload;
import io.temporal.api.workflowservice.v1.StartWorkflowExecutionRequest;
import io.temporal.common.converter.DefaultDataConverter;
import io.temporal.serviceclient.WorkflowServiceStubs;
import io.temporal.serviceclient.WorkflowServiceStubsOptions;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The phases of operations, as a scrape and a collector of traces get them. */
class TimingsTest {
    private static final long HOST_START_MICROS = 1_800_000_000_000_000L;
    private static final String CALLERS_SPAN = "00f067aa0ba902b7";
    private static final String BATCH_DELAY = "otel.bsp.schedule.delay";

    private static OtlpReceiver collector;
    private static Stack stack;
    private static Client client;

    private final String traceId = UUID.randomUUID().toString().replace("-", "");
    private final String traceParent = "00-%s-%s-01".formatted(traceId, CALLERS_SPAN);

    @BeforeAll
    static void start() throws IOException {
        System.setProperty(BATCH_DELAY, "50");
        collector = new OtlpReceiver();
        stack = new Stack("--otel.exporter.otlp.endpoint=" + collector.url()).startAll();
        client = stack.client;
        client.create("{}");
    }

    @AfterAll
    static void stop() throws IOException {
        System.clearProperty(BATCH_DELAY);
        try (var _ = collector) {
            stack.close();
        }
    }

    @BeforeEach
    void resetHost() {
        stack.host.before = _ -> {};
        stack.host.phases = List.of(PhaseTime.newBuilder()
                .setName("map_memory")
                .setStartUnixMicros(HOST_START_MICROS)
                .setDurationMicros(1500)
                .build());
    }

    @Test
    void aForkIsOneTraceUnderItsCallersSpan() {
        String parent = client.create("{}");

        List<String> children = client.act(parent, "forks", "{\"count\": 2}", "traceparent", traceParent)
                .expect(201)
                .findValuesAsText("sandbox_id");

        List<Span> trace = awaitTrace(traceId, "fork request", "fork workflow");
        assertThat(edgesOf(trace))
                .containsExactlyInAnyOrder(
                        CALLERS_SPAN + " > fork request",
                        "fork request > fork check",
                        "fork request > fork start_workflow",
                        "fork start_workflow > fork workflow",
                        "fork workflow > fork admit",
                        "fork workflow > fork reserve",
                        "fork workflow > fork capture",
                        "fork capture > fork capture.map_memory",
                        "fork workflow > fork restore",
                        "fork restore > fork restore.map_memory",
                        "fork restore > fork restore.map_memory",
                        "fork workflow > fork commit",
                        "fork workflow > fork release_capture");
        assertThat(trace)
                .filteredOn(span -> span.getName().equals("fork restore.map_memory"))
                .allSatisfy(span -> {
                    assertThat(span.getStartTimeUnixNano()).isEqualTo(HOST_START_MICROS * 1000);
                    assertThat(span.getEndTimeUnixNano()).isEqualTo((HOST_START_MICROS + 1500) * 1000);
                })
                .map(span -> valueOf(span.getAttributesList(), "ramet.vm_id"))
                .containsExactlyInAnyOrderElementsOf(children);
        assertThat(collector.requests).containsExactly("POST /v1/traces application/x-protobuf");
        assertThat(collector.resources)
                .map(resource -> valueOf(resource.getAttributesList(), "service.name"))
                .containsExactly("ramet-api");
    }

    @Test
    void thePhasesOfEachOperationAreSamples() {
        Map<String, Double> before = scrape();

        String parent = client.create("{}");
        client.act(parent, "forks", "{\"count\": 3}").expect(201);
        client.post("/v1/snapshots/" + client.snapshot(parent) + "/restores", "")
                .expect(201);
        client.act(parent, "pause", "").expect(200);
        client.act(parent, "resume", "").expect(200);

        assertThat(growth(before, "count", "fork", "restore.map_memory")).isEqualTo(3);
        assertThat(growth(before, "sum", "fork", "restore.map_memory")).isCloseTo(0.0045, within(1e-9));
        assertThat(growth(before, "count", "fork", "capture.map_memory")).isEqualTo(1);
        for (String operation : List.of("create", "fork", "restore", "resume")) {
            assertThat(List.of("request", "check", "start_workflow", "admit", "reserve"))
                    .allSatisfy(phase -> assertThat(growth(before, "count", operation, phase))
                            .as("%s %s", operation, phase)
                            .isEqualTo(1));
            assertThat(growth(before, "count", operation, "restore.map_memory")).isPositive();
        }
        assertThat(scrape())
                .containsKey("ramet_phase_seconds_bucket{operation=\"fork\",phase=\"request\",le=\"0.25\"}");
    }

    @Test
    void aFailureIsMarkedInTheTraceAndIsNoSample() {
        String parent = client.create("{}");
        stack.host.refuse(RestoreRequest.class, Status.INTERNAL);
        Map<String, Double> before = scrape();

        client.act(parent, "forks", "", "traceparent", traceParent).expect(500);

        assertThat(awaitTrace(traceId, "fork request", "fork workflow"))
                .filteredOn(span -> span.getStatus().getCode().name().equals("STATUS_CODE_ERROR"))
                .map(span -> span.getName() + ": " + valueOf(span.getAttributesList(), "error.type"))
                .containsExactlyInAnyOrder(
                        "fork restore: internal", "fork workflow: internal", "fork request: internal");
        assertThat(growth(before, "count", "fork", "request")).isZero();
        assertThat(growth(before, "count", "fork", "restore")).isZero();
        assertThat(growth(before, "count", "fork", "abort")).isEqualTo(1);
    }

    @Test
    void anOrdinaryActivityStaysInTheTrace() {
        client.post("/v1/sandboxes", "{\"memory_mib\": 384}", "traceparent", traceParent)
                .expect(201);

        assertThat(edgesOf(awaitTrace(traceId, "create workflow"))).contains("create workflow > create build_template");
    }

    @Test
    void aMalformedTraceParentGivesANewTrace() {
        String id = client.post("/v1/sandboxes", "{}", "traceparent", "00-nonsense")
                .expect(201)
                .path("sandbox_id")
                .asText();

        String ownTrace = awaitTraceId(
                span -> valueOf(span.getAttributesList(), "ramet.vm_id").equals(id));
        assertThat(edgesOf(awaitTrace(ownTrace, "create request"))).contains(" > create request");
    }

    @Test
    void aWorkflowStartedInTemporalJoinsItsStartersTrace() {
        startDirectly("traced", json(Map.of("traceparent", traceParent)));

        assertThat(edgesOf(awaitTrace(traceId, "create workflow")))
                .contains(CALLERS_SPAN + " > create workflow", "create workflow > create commit");
    }

    @Test
    void aWorkflowWithAnUnreadableHeaderHasATraceOfItsOwn() {
        Map.of("bare", Payload.getDefaultInstance(), "bytes", json(new byte[] {1}), "list", json(List.of(1)))
                .forEach((workflowId, header) -> {
                    startDirectly(workflowId, header);

                    String ownTrace = awaitTraceId(span -> valueOf(span.getAttributesList(), "ramet.workflow_id")
                            .equals(workflowId));
                    assertThat(edgesOf(awaitTrace(ownTrace, "create workflow")))
                            .contains(" > create workflow", "create workflow > create commit");
                });
    }

    private static void startDirectly(String workflowId, Payload traceHeader) {
        var request = StartWorkflowExecutionRequest.newBuilder()
                .setNamespace("default")
                .setRequestId(UUID.randomUUID().toString())
                .setWorkflowId(workflowId);
        request.getWorkflowTypeBuilder().setName("ramet.CreateSandbox");
        request.getTaskQueueBuilder().setName("ramet");
        request.getHeaderBuilder().putFields("_tracer-data", traceHeader);
        WorkflowServiceStubs service = WorkflowServiceStubs.newServiceStubs(WorkflowServiceStubsOptions.newBuilder()
                .setTarget(stack.temporal.address())
                .build());
        try {
            service.blockingStub().startWorkflowExecution(request.build());
        } finally {
            service.shutdownNow();
        }
    }

    private static Payload json(Object value) {
        return DefaultDataConverter.STANDARD_INSTANCE.toPayload(value).orElseThrow();
    }

    private static String awaitTraceId(Predicate<Span> member) {
        await().atMost(Stack.PATIENCE).until(() -> collector.spans.stream().anyMatch(member));
        return hex(collector.spans.stream()
                .filter(member)
                .findFirst()
                .orElseThrow()
                .getTraceId());
    }

    /** Spans are sent in the order in which they end, so the outermost ones come last. */
    private static List<Span> awaitTrace(String traceId, String... outermost) {
        return await().atMost(Stack.PATIENCE)
                .until(
                        () -> collector.spans.stream()
                                .filter(span -> hex(span.getTraceId()).equals(traceId))
                                .toList(),
                        trace -> trace.stream().map(Span::getName).toList().containsAll(List.of(outermost)));
    }

    /** "parent > child" for each span. A parent that is not among them is given by its id. */
    private static List<String> edgesOf(List<Span> trace) {
        Map<ByteString, String> names = trace.stream().collect(Collectors.toMap(Span::getSpanId, Span::getName));
        return trace.stream()
                .map(span -> names.getOrDefault(span.getParentSpanId(), hex(span.getParentSpanId())) + " > "
                        + span.getName())
                .toList();
    }

    private static String valueOf(List<KeyValue> attributes, String key) {
        return attributes.stream()
                .filter(attribute -> attribute.getKey().equals(key))
                .map(attribute -> attribute.getValue().getStringValue())
                .findFirst()
                .orElse("");
    }

    private static String hex(ByteString id) {
        return HexFormat.of().formatHex(id.toByteArray());
    }

    private static double growth(Map<String, Double> before, String part, String operation, String phase) {
        String series = "ramet_phase_seconds_%s{operation=\"%s\",phase=\"%s\"}".formatted(part, operation, phase);
        return scrape().getOrDefault(series, 0.0) - before.getOrDefault(series, 0.0);
    }

    private static Map<String, Double> scrape() {
        return stack.as(null)
                .get("/metrics")
                .body()
                .toStringUtf8()
                .lines()
                .filter(line -> line.startsWith("ramet_phase_seconds"))
                .map(line -> line.split(" ", 2))
                .collect(Collectors.toMap(sample -> sample[0], sample -> Double.valueOf(sample[1])));
    }
}
