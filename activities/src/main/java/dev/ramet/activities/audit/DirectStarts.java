package dev.ramet.activities.audit;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.activities.worker.WorkerPart;
import dev.ramet.workflows.run.CheckpointedRun;
import io.temporal.common.interceptors.WorkerInterceptor;
import io.temporal.common.interceptors.WorkerInterceptorBase;
import io.temporal.common.interceptors.WorkflowInboundCallsInterceptor;
import io.temporal.common.interceptors.WorkflowInboundCallsInterceptorBase;
import io.temporal.worker.Worker;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.WorkflowInfo;
import io.temporal.workflow.unsafe.WorkflowUnsafe;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Audits what Temporal's own clients ask for. Like a log line, a record is no part of a workflow's history. */
public final class DirectStarts extends WorkerInterceptorBase implements WorkerPart {
    private static final List<String> TARGET_FIELDS = List.of("run_id", "sandbox", "source", "snapshot_id");
    private static final int MAX_ID_CHARS = 255;

    private final Audit audit;

    public DirectStarts(Audit audit) {
        this.audit = audit;
    }

    @Override
    public void register(Worker worker) {}

    @Override
    public List<WorkerInterceptor> interceptors() {
        return List.of(this);
    }

    @Override
    public WorkflowInboundCallsInterceptor interceptWorkflow(WorkflowInboundCallsInterceptor next) {
        return new Execution(next);
    }

    private final class Execution extends WorkflowInboundCallsInterceptorBase {
        /** An update or a signal that comes with the start is handled first, before its tenant is known. */
        private final List<String> early = new ArrayList<>();

        private @Nullable WorkflowInput start;

        Execution(WorkflowInboundCallsInterceptor next) {
            super(next);
        }

        @Override
        public WorkflowOutput execute(WorkflowInput input) {
            WorkflowInfo info = Workflow.getInfo();
            start = input;
            if (info.getContinuedExecutionRunId().isEmpty()
                    && info.getParentWorkflowId().isEmpty()
                    && Workflow.getMemo(TemporalWorker.STARTED_BY_API, Boolean.class) == null) {
                record(info.getWorkflowType());
            }
            early.forEach(this::record);
            return super.execute(input);
        }

        @Override
        public UpdateOutput executeUpdate(UpdateInput input) {
            record(input.getUpdateName());
            return super.executeUpdate(input);
        }

        @Override
        public void handleSignal(SignalInput input) {
            if (input.getSignalName().equals(CheckpointedRun.FINISH)) {
                record(input.getSignalName());
            }
            super.handleSignal(input);
        }

        private void record(String action) {
            if (WorkflowUnsafe.isReplaying()) {
                return;
            }
            if (start == null) {
                early.add(action);
                return;
            }
            JsonNode given = StrictJson.MAPPER.valueToTree(start.getArguments()[0]);
            // A run that REST started, or that has continued as new, has only a reference to its record.
            JsonNode request = given.hasNonNull("admitted") ? given.path("admitted") : given;
            audit.record(new AuditEvent(
                    ProblemException.abridge(request.path("tenant_id").asText(Tenants.DEFAULT), MAX_ID_CHARS),
                    Actor.WORKFLOW,
                    new AuditEvent.Origin(
                            action, ProblemException.abridge(Workflow.getInfo().getWorkflowId(), MAX_ID_CHARS), null),
                    TARGET_FIELDS.stream()
                            .map(request::path)
                            .filter(JsonNode::isTextual)
                            .map(JsonNode::asText)
                            .findFirst()
                            .orElse(null),
                    List.of(),
                    AuditEvent.ACCEPTED));
        }
    }
}
