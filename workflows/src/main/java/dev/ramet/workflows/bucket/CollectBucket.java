package dev.ramet.workflows.bucket;

import dev.ramet.workflows.Payload;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;

/** Frees what nothing needs of the bucket. api starts it; it is no public contract. */
@WorkflowInterface
public interface CollectBucket {
    String TYPE = "ramet.CollectBucket";

    @WorkflowMethod(name = TYPE)
    Result collect(Request request);

    /** {@code bucket} is {@code s3://NAME[/PREFIX]}, which every host must have. */
    @Payload
    record Request(String bucket) {}

    /** What it deleted, and the packs that the bucket holds afterwards. */
    @Payload
    record Result(long deletedSnapshots, long deletedPacks, long freedBytes, long storedPacks, long storedBytes) {}
}
