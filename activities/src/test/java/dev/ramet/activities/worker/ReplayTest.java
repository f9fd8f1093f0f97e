package dev.ramet.activities.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.timing.Timings;
import dev.ramet.activities.timing.WorkflowTimings;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.temporal.api.history.v1.HistoryEvent;
import io.temporal.api.history.v1.MarkerRecordedEventAttributes;
import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowClientOptions;
import io.temporal.common.WorkflowExecutionHistory;
import io.temporal.common.interceptors.WorkerInterceptorBase;
import io.temporal.common.interceptors.WorkflowInboundCallsInterceptor;
import io.temporal.common.interceptors.WorkflowInboundCallsInterceptorBase;
import io.temporal.common.interceptors.WorkflowOutboundCallsInterceptor;
import io.temporal.common.interceptors.WorkflowOutboundCallsInterceptorBase;
import io.temporal.common.metadata.POJOWorkflowImplMetadata;
import io.temporal.testing.TestWorkflowEnvironment;
import io.temporal.worker.Worker;
import io.temporal.worker.WorkerFactory;
import io.temporal.worker.WorkerFactoryOptions;
import io.temporal.worker.WorkerOptions;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInterface;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.core.type.classreading.SimpleMetadataReaderFactory;

/**
 * A running workflow outlives an upgrade only if the new code replays its history. These were recorded from real
 * servers, with {@code temporal workflow show --output json}. Add to them, and never record one again.
 */
class ReplayTest {
    /** A replay asks it only for the server's capabilities. */
    private static final TestWorkflowEnvironment SERVICE = TestWorkflowEnvironment.newInstance();

    @AfterAll
    static void closeService() {
        SERVICE.close();
    }

    @ParameterizedTest
    @MethodSource("histories")
    void aRecordedHistoryReplays(WorkflowExecutionHistory history) throws Exception {
        replay(history, UnaryOperator.identity());
    }

    @ParameterizedTest
    @MethodSource("histories")
    void anAddedTimerIsCaught(WorkflowExecutionHistory history) {
        assertThatThrownBy(() -> replay(history, step -> {
                    Workflow.sleep(1);
                    return step;
                }))
                .hasStackTraceContaining("NonDeterministicException");
    }

    @ParameterizedTest
    @MethodSource("histories")
    void anotherStepInAStepsPlaceIsCaught(WorkflowExecutionHistory history) {
        assertThatThrownBy(() -> replay(history, step -> step + "Changed")).hasStackTraceContaining("Changed");
    }

    @Test
    void everyWorkflowHasAHistory() throws Exception {
        List<String> recorded = histories().stream()
                .map(history -> history.getPayload()
                        .getEvents()
                        .getFirst()
                        .getWorkflowExecutionStartedEventAttributes()
                        .getWorkflowType()
                        .getName())
                .toList();

        assertThat(implementations())
                .map(type -> POJOWorkflowImplMetadata.newInstance(type)
                        .getWorkflowMethods()
                        .getFirst()
                        .getName())
                .hasSameElementsAs(recorded);
    }

    /** Temporal compares only the number of local activities, so their names are compared here. */
    private static void replay(WorkflowExecutionHistory history, UnaryOperator<String> plantedChange) throws Exception {
        StepWatcher watcher = new StepWatcher(plantedChange);
        // With tracing on, steps carry a header that the recorded ones lack.
        MeterRegistry samples = new SimpleMeterRegistry();
        WorkflowTimings timings = new WorkflowTimings(
                new Timings(samples, SdkTracerProvider.builder().build().get("replay")));
        WorkflowClient client = WorkflowClient.newInstance(
                SERVICE.getWorkflowServiceStubs(),
                WorkflowClientOptions.newBuilder()
                        .setDataConverter(new StrictDataConverter())
                        .build());
        WorkerFactory factory = WorkerFactory.newInstance(
                client,
                WorkerFactoryOptions.newBuilder()
                        .setWorkerInterceptors(watcher, timings)
                        .build());
        Worker worker = factory.newWorker(
                "replay",
                WorkerOptions.newBuilder()
                        // Loading Jackson can outlast the default of one second.
                        .setDefaultDeadlockDetectionTimeout(60_000)
                        .build());
        worker.registerWorkflowImplementationTypes(implementations().toArray(Class<?>[]::new));

        worker.replayWorkflowExecution(history);

        assertThat(watcher.localSteps).containsExactlyElementsOf(recordedLocalSteps(history));
        assertThat(samples.getMeters()).as("a replay is not timed").isEmpty();
    }

    private static List<String> recordedLocalSteps(WorkflowExecutionHistory history) {
        return history.getEvents().stream()
                .map(HistoryEvent::getMarkerRecordedEventAttributes)
                .filter(marker -> marker.getMarkerName().equals("LocalActivity"))
                .map(ReplayTest::stepOf)
                .toList();
    }

    private static String stepOf(MarkerRecordedEventAttributes marker) {
        return new StrictDataConverter()
                .fromPayload(marker.getDetailsOrThrow("type").getPayloads(0), String.class, String.class);
    }

    static List<Named<WorkflowExecutionHistory>> histories() throws IOException {
        List<Named<WorkflowExecutionHistory>> histories = new ArrayList<>();
        for (Resource file : find("histories/*.json")) {
            histories.add(
                    Named.of(file.getFilename(), WorkflowExecutionHistory.fromJson(file.getContentAsString(UTF_8))));
        }
        return histories;
    }

    private static List<Class<?>> implementations() throws Exception {
        List<Class<?>> found = new ArrayList<>();
        for (Resource file : find("dev/ramet/workflows/**/*Workflow.class")) {
            Class<?> type = Class.forName(new SimpleMetadataReaderFactory()
                    .getMetadataReader(file)
                    .getClassMetadata()
                    .getClassName());
            if (Arrays.stream(type.getInterfaces())
                    .anyMatch(face -> face.isAnnotationPresent(WorkflowInterface.class))) {
                found.add(type);
            }
        }
        return found;
    }

    private static Resource[] find(String pattern) throws IOException {
        return new PathMatchingResourcePatternResolver().getResources("classpath*:" + pattern);
    }

    private static final class StepWatcher extends WorkerInterceptorBase {
        final List<String> localSteps = new ArrayList<>();
        private final UnaryOperator<String> plantedChange;

        StepWatcher(UnaryOperator<String> plantedChange) {
            this.plantedChange = plantedChange;
        }

        @Override
        public WorkflowInboundCallsInterceptor interceptWorkflow(WorkflowInboundCallsInterceptor next) {
            return new WorkflowInboundCallsInterceptorBase(next) {
                @Override
                public void init(WorkflowOutboundCallsInterceptor calls) {
                    super.init(new WorkflowOutboundCallsInterceptorBase(calls) {
                        @Override
                        public <R> LocalActivityOutput<R> executeLocalActivity(LocalActivityInput<R> input) {
                            localSteps.add(plantedChange.apply(input.getActivityName()));
                            return super.executeLocalActivity(input);
                        }
                    });
                }
            };
        }
    }
}
