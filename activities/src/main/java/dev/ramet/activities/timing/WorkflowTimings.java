package dev.ramet.activities.timing;

import dev.ramet.activities.catalog.Operation.Kind;
import dev.ramet.activities.worker.WorkerPart;
import dev.ramet.workflows.sandbox.CreateSandbox;
import dev.ramet.workflows.sandbox.DestroySandbox;
import dev.ramet.workflows.sandbox.ForkSandbox;
import dev.ramet.workflows.snapshot.DeleteSnapshot;
import dev.ramet.workflows.snapshot.PauseSandbox;
import dev.ramet.workflows.snapshot.RestoreSnapshot;
import dev.ramet.workflows.snapshot.ResumeSandbox;
import dev.ramet.workflows.snapshot.RollbackSandbox;
import dev.ramet.workflows.snapshot.SnapshotSandbox;
import io.opentelemetry.context.Context;
import io.temporal.common.interceptors.ActivityInboundCallsInterceptor;
import io.temporal.common.interceptors.WorkerInterceptor;
import io.temporal.common.interceptors.WorkerInterceptorBase;
import io.temporal.common.interceptors.WorkflowClientCallsInterceptor;
import io.temporal.common.interceptors.WorkflowClientCallsInterceptorBase;
import io.temporal.common.interceptors.WorkflowClientInterceptor;
import io.temporal.common.interceptors.WorkflowClientInterceptorBase;
import io.temporal.common.interceptors.WorkflowInboundCallsInterceptor;
import io.temporal.common.interceptors.WorkflowInboundCallsInterceptorBase;
import io.temporal.common.interceptors.WorkflowOutboundCallsInterceptor;
import io.temporal.common.interceptors.WorkflowOutboundCallsInterceptorBase;
import io.temporal.worker.Worker;
import io.temporal.workflow.Workflow;
import io.temporal.workflow.unsafe.WorkflowUnsafe;
import java.util.List;
import java.util.Map;

/** Times each operation's workflow and its steps, in the trace of whoever started it. */
public final class WorkflowTimings extends WorkerInterceptorBase implements WorkerPart {
    private static final Map<String, Kind> OPERATIONS = Map.of(
            CreateSandbox.TYPE, Kind.CREATE,
            ForkSandbox.TYPE, Kind.FORK,
            RestoreSnapshot.TYPE, Kind.RESTORE,
            ResumeSandbox.TYPE, Kind.RESUME,
            PauseSandbox.TYPE, Kind.PAUSE,
            SnapshotSandbox.TYPE, Kind.SNAPSHOT,
            RollbackSandbox.TYPE, Kind.ROLLBACK,
            DestroySandbox.TYPE, Kind.DESTROY,
            DeleteSnapshot.TYPE, Kind.DELETE_SNAPSHOT);

    private final Timings timings;

    public WorkflowTimings(Timings timings) {
        this.timings = timings;
    }

    @Override
    public void register(Worker worker) {}

    @Override
    public List<WorkerInterceptor> interceptors() {
        return List.of(this);
    }

    @Override
    public List<WorkflowClientInterceptor> clientInterceptors() {
        return List.of(new Starts());
    }

    @Override
    public WorkflowInboundCallsInterceptor interceptWorkflow(WorkflowInboundCallsInterceptor next) {
        return new Execution(next);
    }

    @Override
    public ActivityInboundCallsInterceptor interceptActivity(ActivityInboundCallsInterceptor next) {
        return new TimedStep(next, timings, OPERATIONS);
    }

    private static final class Starts extends WorkflowClientInterceptorBase {
        @Override
        public WorkflowClientCallsInterceptor workflowClientCallsInterceptor(WorkflowClientCallsInterceptor next) {
            return new WorkflowClientCallsInterceptorBase(next) {
                @Override
                public WorkflowStartOutput start(WorkflowStartInput input) {
                    TraceHeader.write(Context.current(), input.getHeader());
                    return super.start(input);
                }
            };
        }
    }

    private final class Execution extends WorkflowInboundCallsInterceptorBase {
        private Context ofSteps = Context.root();

        Execution(WorkflowInboundCallsInterceptor next) {
            super(next);
        }

        @Override
        public void init(WorkflowOutboundCallsInterceptor calls) {
            super.init(new WorkflowOutboundCallsInterceptorBase(calls) {
                @Override
                public <R> LocalActivityOutput<R> executeLocalActivity(LocalActivityInput<R> input) {
                    TraceHeader.write(ofSteps, input.getHeader());
                    return super.executeLocalActivity(input);
                }

                @Override
                public <R> ActivityOutput<R> executeActivity(ActivityInput<R> input) {
                    TraceHeader.write(ofSteps, input.getHeader());
                    return super.executeActivity(input);
                }
            });
        }

        /** An eviction from the worker's cache is an Error, and ends nothing: the workflow goes on elsewhere. */
        @Override
        public WorkflowOutput execute(WorkflowInput input) {
            Kind operation = OPERATIONS.get(Workflow.getInfo().getWorkflowType());
            if (operation == null) {
                return super.execute(input);
            }
            TimedPhase whole = timings.begin(operation, "workflow", TraceHeader.read(input.getHeader()));
            whole.describe("ramet.workflow_id", Workflow.getInfo().getWorkflowId());
            ofSteps = whole.context();
            try {
                WorkflowOutput output = super.execute(input);
                endUnlessReplaying(whole);
                return output;
            } catch (RuntimeException failure) {
                whole.fail(failure);
                endUnlessReplaying(whole);
                throw failure;
            }
        }

        private static void endUnlessReplaying(TimedPhase whole) {
            if (!WorkflowUnsafe.isReplaying()) {
                whole.end();
            }
        }
    }
}
