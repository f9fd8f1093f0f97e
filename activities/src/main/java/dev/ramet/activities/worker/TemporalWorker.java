package dev.ramet.activities.worker;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.RametWorkflows;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.health.v1.HealthCheckResponse;
import io.temporal.api.common.v1.WorkflowExecution;
import io.temporal.api.errordetails.v1.NamespaceNotFoundFailure;
import io.temporal.api.workflowservice.v1.DescribeWorkflowExecutionRequest;
import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowClientOptions;
import io.temporal.client.WorkflowExecutionAlreadyStarted;
import io.temporal.client.WorkflowOptions;
import io.temporal.client.WorkflowServiceException;
import io.temporal.client.WorkflowStub;
import io.temporal.common.interceptors.WorkerInterceptor;
import io.temporal.common.interceptors.WorkflowClientInterceptor;
import io.temporal.serviceclient.RpcRetryOptions;
import io.temporal.serviceclient.StatusUtils;
import io.temporal.serviceclient.WorkflowServiceStubs;
import io.temporal.serviceclient.WorkflowServiceStubsOptions;
import io.temporal.worker.Worker;
import io.temporal.worker.WorkerFactory;
import io.temporal.worker.WorkerFactoryOptions;
import io.temporal.worker.WorkerOptions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The connection to Temporal, with the worker that runs Ramet's workflows and activities. */
public final class TemporalWorker implements AutoCloseable {
    /** A memo that tells api's own workflows from those that a client of Temporal starts. */
    public static final String STARTED_BY_API = "ramet.started_by_api";

    // A workflow task keeps its slot while its local activities run. On virtual threads slots are cheap, so there are
    // enough that a fork never waits for other operations to end.
    private static final int SLOTS = 2000;
    private static final Duration RPC_PATIENCE = Duration.ofSeconds(10);

    /** How soon the workflow task of a killed api goes to the next one. A longer step renews it. */
    private static final Duration WORKFLOW_TASK_TIMEOUT = Duration.ofSeconds(6);

    private final WorkflowServiceStubs service;
    private final WorkflowClient client;
    private final WorkerFactory factory;

    /** Connects to nothing yet. */
    public TemporalWorker(WorkflowServiceStubsOptions.Builder connection, String namespace, List<WorkerPart> parts) {
        service = WorkflowServiceStubs.newServiceStubs(connection
                .setConnectionBackoffResetFrequency(Duration.ofSeconds(1))
                .setRpcRetryOptions(RpcRetryOptions.newBuilder()
                        .setMaximumInterval(Duration.ofSeconds(1))
                        .setExpiration(RPC_PATIENCE)
                        .validateBuildWithDefaults())
                .build());
        client = WorkflowClient.newInstance(
                service,
                WorkflowClientOptions.newBuilder()
                        .setNamespace(namespace)
                        .setDataConverter(new StrictDataConverter())
                        .setInterceptors(parts.stream()
                                .flatMap(part -> part.clientInterceptors().stream())
                                .toArray(WorkflowClientInterceptor[]::new))
                        .build());
        factory = WorkerFactory.newInstance(
                client,
                WorkerFactoryOptions.newBuilder()
                        .setWorkerInterceptors(Stream.concat(
                                        Stream.of(new ActivityConventions()),
                                        parts.stream().flatMap(part -> part.interceptors().stream()))
                                .toArray(WorkerInterceptor[]::new))
                        .setUsingVirtualWorkflowThreads(true)
                        .setWorkflowCacheSize(SLOTS)
                        .setMaxWorkflowThreadCount(2 * SLOTS)
                        .build());
        Worker worker = factory.newWorker(
                RametWorkflows.TASK_QUEUE,
                WorkerOptions.newBuilder()
                        .setUsingVirtualThreads(true)
                        .setMaxConcurrentWorkflowTaskExecutionSize(SLOTS)
                        .setMaxConcurrentLocalActivityExecutionSize(SLOTS)
                        .setMaxConcurrentActivityExecutionSize(SLOTS)
                        // The default waits five seconds for a worker that may be dead.
                        .setStickyQueueScheduleToStartTimeout(Duration.ofSeconds(2))
                        // The default holds heartbeats back until their timeout is nearly up.
                        .setMaxHeartbeatThrottleInterval(ActivityConventions.HEARTBEAT_INTERVAL)
                        // The default of one second is exceeded on a host whose cores are all running guests.
                        .setDefaultDeadlockDetectionTimeout(
                                Duration.ofSeconds(8).toMillis())
                        .build());
        parts.forEach(part -> part.register(worker));
    }

    /** Starts the worker unless it runs already. Throws while Temporal is down, and may then be called again. */
    public void start() {
        factory.start();
    }

    public boolean ready() {
        try {
            return service.healthCheck().getStatus() == HealthCheckResponse.ServingStatus.SERVING
                    && factory.isStarted();
        } catch (StatusRuntimeException _) {
            return false;
        }
    }

    /** Starts a workflow, or joins the running one of that id. Its first task comes straight to this worker. */
    public WorkflowStub startOrJoin(String type, String workflowId, Object request) {
        WorkflowStub workflow = client.newUntypedWorkflowStub(
                type,
                WorkflowOptions.newBuilder()
                        .setTaskQueue(RametWorkflows.TASK_QUEUE)
                        .setWorkflowId(workflowId)
                        .setMemo(Map.of(STARTED_BY_API, true))
                        .setWorkflowTaskTimeout(WORKFLOW_TASK_TIMEOUT)
                        .setDisableEagerExecution(false)
                        .build());
        try {
            workflow.start(request);
            return workflow;
        } catch (WorkflowExecutionAlreadyStarted _) {
            return join(workflowId);
        } catch (WorkflowServiceException | StatusRuntimeException e) {
            throw notAnswering(e);
        }
    }

    /** False if the workflow has closed, or Temporal no longer has it. Throws if Temporal cannot say. */
    public boolean isRunning(String workflowId) {
        DescribeWorkflowExecutionRequest request = DescribeWorkflowExecutionRequest.newBuilder()
                .setNamespace(client.getOptions().getNamespace())
                .setExecution(WorkflowExecution.newBuilder().setWorkflowId(workflowId))
                .build();
        try {
            return !service.blockingStub()
                    .describeWorkflowExecution(request)
                    .getWorkflowExecutionInfo()
                    .hasCloseTime();
        } catch (StatusRuntimeException e) {
            if (e.getStatus().getCode() == Status.Code.NOT_FOUND
                    && !StatusUtils.hasFailure(e, NamespaceNotFoundFailure.class)) {
                return false;
            }
            throw notAnswering(e);
        }
    }

    public WorkflowStub join(String workflowId) {
        return client.newUntypedWorkflowStub(workflowId);
    }

    @Override
    public void close() {
        // Not an interrupt: it would fail steps that the next worker can simply repeat.
        factory.shutdown();
        factory.awaitTermination(2, TimeUnit.SECONDS);
        service.shutdownNow();
    }

    private static ProblemException notAnswering(RuntimeException failure) {
        return new ProblemException(
                ProblemCode.UNAVAILABLE,
                "Temporal is not answering (%s). Try again with the same idempotency key."
                        .formatted(Status.fromThrowable(failure).getCode()));
    }
}
