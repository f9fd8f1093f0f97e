package dev.ramet.workflows.bucket;

import dev.ramet.workflows.Problem;
import io.temporal.activity.ActivityOptions;
import io.temporal.activity.LocalActivityOptions;
import io.temporal.common.RetryOptions;
import io.temporal.failure.ActivityFailure;
import io.temporal.workflow.Workflow;
import java.time.Duration;

/** Choose a host, then collect through it. It gives up early: garbage does no harm until the next one. */
public final class CollectBucketWorkflow implements CollectBucket {
    private static final RetryOptions RETRIES =
            RetryOptions.newBuilder().setMaximumAttempts(3).build();

    @Override
    public Result collect(Request request) {
        BucketActivities quick = Workflow.newLocalActivityStub(
                BucketActivities.class,
                LocalActivityOptions.newBuilder()
                        .setStartToCloseTimeout(Duration.ofMinutes(5))
                        .setRetryOptions(RETRIES)
                        .build());
        BucketActivities slow = Workflow.newActivityStub(
                BucketActivities.class,
                ActivityOptions.newBuilder()
                        .setStartToCloseTimeout(Duration.ofHours(6))
                        .setHeartbeatTimeout(Duration.ofSeconds(15))
                        .setRetryOptions(RETRIES)
                        .build());
        try {
            return slow.collectBucket(request, quick.chooseBucketCollector(request));
        } catch (ActivityFailure failure) {
            throw Problem.of(failure).toFailure();
        }
    }
}
