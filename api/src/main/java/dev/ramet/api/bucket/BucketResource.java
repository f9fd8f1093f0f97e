package dev.ramet.api.bucket;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.bucket.BucketAddress;
import dev.ramet.activities.bucket.BucketHosts;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.proto.host.BucketDescription;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.bucket.CollectBucket;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import io.temporal.client.WorkflowException;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/admin/bucket")
@Produces(MediaType.APPLICATION_JSON)
public final class BucketResource {
    private final Optional<String> bucket;
    private final BucketHosts hosts;
    private final TemporalWorker temporal;

    /** {@code bucket} is null if api has none. */
    public record BucketStatus(@Nullable String bucket, List<HostTraffic> hosts) {}

    /** The figures count from the start of that hostd, and are null if it does not answer. */
    public record HostTraffic(
            String hostId,
            @Nullable Long fetchedBytes,
            @Nullable Long uploadedBytes,
            @Nullable Long requests,
            @Nullable Long snapshotsNotUploaded) {}

    /** What a collection deleted, and the packs that the bucket holds afterwards. */
    public record BucketCollected(
            long deletedSnapshots, long deletedPacks, long freedBytes, long storedPacks, long storedBytes) {}

    BucketResource(BucketSettings settings, BucketHosts hosts, TemporalWorker temporal) {
        this.bucket = settings.address().map(BucketAddress::url);
        this.hosts = hosts;
        this.temporal = temporal;
    }

    @GET
    @Operation(summary = "Read what each live host has moved to and from the bucket")
    @ApiResponse(responseCode = "200", description = "Without a bucket, no host is listed", useReturnTypeSchema = true)
    public BucketStatus readBucket() {
        if (bucket.isEmpty()) {
            return new BucketStatus(null, List.of());
        }
        return new BucketStatus(
                bucket.get(),
                hosts.describeAll().entrySet().stream()
                        .map(host -> trafficOf(host.getKey(), host.getValue()))
                        .toList());
    }

    @POST
    @Path("collect")
    @Operation(summary = "Free what nothing needs of the bucket, and wait for that")
    @ApiResponse(responseCode = "200", description = "Without a bucket, every figure is 0", useReturnTypeSchema = true)
    public BucketCollected collectBucket() {
        if (bucket.isEmpty()) {
            return new BucketCollected(0, 0, 0, 0, 0);
        }
        // Its own, since one that is under way may have begun before the caller's deletions.
        CollectBucket.Result result = outcomeOf(temporal, UUID.randomUUID().toString(), bucket.get());
        return new BucketCollected(
                result.deletedSnapshots(),
                result.deletedPacks(),
                result.freedBytes(),
                result.storedPacks(),
                result.storedBytes());
    }

    /** Starts the collection of this name, or joins it, and waits. */
    static CollectBucket.Result outcomeOf(TemporalWorker temporal, String name, String bucket) {
        try {
            return temporal.startOrJoin(
                            CollectBucket.TYPE, "system/collect-bucket/" + name, new CollectBucket.Request(bucket))
                    .getResult(CollectBucket.Result.class);
        } catch (WorkflowException failure) {
            Problem problem = Problem.of(failure);
            throw new ProblemException(problem.code(), problem.detail());
        }
    }

    private static HostTraffic trafficOf(String hostId, Optional<BucketDescription> answer) {
        return answer.map(host -> new HostTraffic(
                        hostId,
                        host.getFetchedBytes(),
                        host.getUploadedBytes(),
                        host.getRequests(),
                        host.getSnapshotsNotUploaded()))
                .orElseGet(() -> new HostTraffic(hostId, null, null, null, null));
    }
}
