package dev.ramet.activities.worker;

import dev.ramet.activities.ProblemException;
import io.temporal.activity.ActivityExecutionContext;
import io.temporal.client.ActivityCompletionException;
import io.temporal.common.interceptors.ActivityInboundCallsInterceptor;
import io.temporal.common.interceptors.ActivityInboundCallsInterceptorBase;
import io.temporal.common.interceptors.WorkerInterceptorBase;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What every activity does: it reports a problem under its code, and an ordinary one heartbeats while it runs. */
final class ActivityConventions extends WorkerInterceptorBase {
    static final Duration HEARTBEAT_INTERVAL = Duration.ofSeconds(1);

    @Override
    public ActivityInboundCallsInterceptor interceptActivity(ActivityInboundCallsInterceptor next) {
        return new Execution(next);
    }

    private static final class Execution extends ActivityInboundCallsInterceptorBase {
        private @Nullable ActivityExecutionContext context;

        Execution(ActivityInboundCallsInterceptor next) {
            super(next);
        }

        @Override
        public void init(ActivityExecutionContext context) {
            this.context = context;
            super.init(context);
        }

        @Override
        public ActivityOutput execute(ActivityInput input) {
            try {
                return Objects.requireNonNull(context).getInfo().isLocal()
                        ? super.execute(input)
                        : heartbeating(context, () -> super.execute(input));
            } catch (ProblemException e) {
                throw e.problem().toFailure();
            }
        }
    }

    private static <T> T heartbeating(ActivityExecutionContext context, Supplier<T> work) {
        Thread heart = Thread.ofVirtual().name("activity-heartbeat").start(() -> beat(context));
        try {
            return work.get();
        } finally {
            heart.interrupt();
        }
    }

    private static void beat(ActivityExecutionContext context) {
        try {
            while (true) {
                Thread.sleep(HEARTBEAT_INTERVAL);
                context.heartbeat(null);
            }
        } catch (InterruptedException | ActivityCompletionException _) {
            // The step is over, or nobody waits for it. It ends by its own deadline, and hostd refuses what was undone.
        }
    }
}
