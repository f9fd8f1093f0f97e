package dev.ramet.activities.bucket;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Database;
import dev.ramet.proto.host.CondemnPacksRequest;
import dev.ramet.proto.host.CondemnPacksResponse;
import dev.ramet.proto.host.DeletePacksRequest;
import dev.ramet.proto.host.ListBucketSnapshotsRequest;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.bucket.BucketActivities;
import dev.ramet.workflows.bucket.CollectBucket;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a host's collector the catalog's verdicts and every live host's pins. bucket.proto has the order. */
public final class BucketCollection implements BucketActivities {
    private static final Logger LOG = LoggerFactory.getLogger(BucketCollection.class);

    private final Database database;
    private final Predicate<String> isUnwanted;
    private final BucketHosts hosts;
    private final InstantSource clock;

    public BucketCollection(Catalog catalog, BucketHosts hosts, InstantSource clock) {
        this(catalog.database(), catalog.snapshots()::isUnwanted, hosts, clock);
    }

    BucketCollection(Database database, Predicate<String> isUnwanted, BucketHosts hosts, InstantSource clock) {
        this.database = database;
        this.isUnwanted = isUnwanted;
        this.hosts = hosts;
        this.clock = clock;
    }

    /** Whether no collection of this bucket has finished within this time. */
    public boolean isDue(String bucket, Duration interval) {
        return database.sql(
                        "SELECT bucket FROM bucket_collections WHERE bucket = ? AND finished_at_millis > ?",
                        bucket,
                        clock.instant().minus(interval).toEpochMilli())
                .query((row, _) -> row.getString(1))
                .optional()
                .isEmpty();
    }

    @Override
    public String chooseBucketCollector(CollectBucket.Request request) {
        List<String> ids = hosts.requireAllOn(request.bucket());
        if (ids.isEmpty()) {
            throw new ProblemException(ProblemCode.UNAVAILABLE, "There is no live host to collect the bucket.");
        }
        return ids.get(ThreadLocalRandom.current().nextInt(ids.size()));
    }

    @Override
    public CollectBucket.Result collectBucket(CollectBucket.Request request, String hostId) {
        // An id that the catalog does not know is left alone: the catalog may have been restored from a backup.
        List<String> unwanted = hosts
                .work(hostId, host -> host.listBucketSnapshots(ListBucketSnapshotsRequest.getDefaultInstance()))
                .getSnapshotIdsList()
                .stream()
                .filter(isUnwanted)
                .toList();
        CondemnPacksRequest condemn = CondemnPacksRequest.newBuilder()
                .addAllUnwantedSnapshotIds(unwanted)
                .addAllPinnedPacks(hosts.pins(request.bucket(), true))
                .build();
        CondemnPacksResponse verdict = hosts.work(hostId, host -> host.condemnPacks(condemn));

        Map<String, Long> doomed = new HashMap<>(verdict.getUnneededPacksMap());
        if (!doomed.isEmpty()) {
            // A host may have taken up a snapshot just before that was deleted.
            doomed.keySet().removeAll(hosts.pins(request.bucket(), false));
            DeletePacksRequest delete =
                    DeletePacksRequest.newBuilder().addAllPacks(doomed.keySet()).build();
            var _ = hosts.work(hostId, host -> host.deletePacks(delete));
        }
        noteFinished(request.bucket());
        long freedBytes = doomed.values().stream().mapToLong(Long::longValue).sum();
        LOG.info("Freed {} bytes of the bucket, in {} packs", freedBytes, doomed.size());
        return new CollectBucket.Result(
                unwanted.size(),
                doomed.size(),
                freedBytes,
                verdict.getStoredPacks() - doomed.size(),
                verdict.getStoredBytes() - freedBytes);
    }

    private void noteFinished(String bucket) {
        database.update("""
                INSERT INTO bucket_collections VALUES (?, ?)
                ON CONFLICT (bucket) DO UPDATE SET finished_at_millis = excluded.finished_at_millis
                """, bucket, clock.millis());
    }
}
