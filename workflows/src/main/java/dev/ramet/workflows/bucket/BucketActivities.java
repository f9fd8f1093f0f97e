package dev.ramet.workflows.bucket;

import io.temporal.activity.ActivityInterface;

/** The steps of a collection. Each fails unless every live host answers, and is safe to repeat. */
@ActivityInterface
public interface BucketActivities {
    /** Returns the id of the host that is to do the work. */
    String chooseBucketCollector(CollectBucket.Request request);

    /** The roots and the pins can be many, so they stay within this step and out of the history. */
    CollectBucket.Result collectBucket(CollectBucket.Request request, String hostId);
}
