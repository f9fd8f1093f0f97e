package dev.ramet.activities.bucket;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.proto.host.BucketDescription;
import dev.ramet.proto.host.DescribeBucketRequest;
import dev.ramet.proto.host.HostBucketGrpc;
import dev.ramet.proto.host.ListPinsRequest;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/** Asks the live hosts about the bucket. */
public final class BucketHosts {
    private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(5);
    /** For the calls that read every snapshot of a host, or of the bucket. */
    private static final Duration WORK_TIMEOUT = Duration.ofHours(1);

    private static final Duration PINS_TIMEOUT = Duration.ofMinutes(5);

    private final Supplier<List<String>> liveIds;
    private final Function<String, HostClient> byId;

    public BucketHosts(Hosts hosts) {
        this(hosts::liveIds, hosts::byId);
    }

    BucketHosts(Supplier<List<String>> liveIds, Function<String, HostClient> byId) {
        this.liveIds = liveIds;
        this.byId = byId;
    }

    /** Empty for a host that does not answer. */
    public Map<String, Optional<BucketDescription>> describeAll() {
        return EveryHost.ask(liveIds.get(), id -> {
            try {
                return Optional.of(describe(id));
            } catch (ProblemException _) {
                return Optional.empty();
            }
        });
    }

    /** Fails unless every one answers, and has this bucket. */
    List<String> requireAllOn(String bucket) {
        Map<String, BucketDescription> answers = EveryHost.ask(liveIds.get(), this::describe);
        answers.forEach((id, answer) -> {
            if (!answer.getBucket().equals(bucket)) {
                throw new ProblemException(
                        ProblemCode.CONFLICT,
                        "Host %s has %s, and api has %s. Nothing is collected until they agree."
                                .formatted(
                                        id, answer.getBucket().isEmpty() ? "no bucket" : answer.getBucket(), bucket));
            }
        });
        return List.copyOf(answers.keySet());
    }

    /** Fails unless every one answers. */
    Set<String> pins(String bucket, boolean collectFirst) {
        ListPinsRequest request =
                ListPinsRequest.newBuilder().setCollect(collectFirst).build();
        Set<String> pins = new HashSet<>();
        EveryHost.ask(requireAllOn(bucket), id -> call(id, PINS_TIMEOUT, host -> host.listPins(request)))
                .values()
                .forEach(answer -> pins.addAll(answer.getPacksList()));
        return pins;
    }

    <T> T work(String hostId, Function<HostBucketGrpc.HostBucketBlockingStub, T> call) {
        return call(hostId, WORK_TIMEOUT, call);
    }

    private BucketDescription describe(String hostId) {
        return call(hostId, QUERY_TIMEOUT, host -> host.describeBucket(DescribeBucketRequest.getDefaultInstance()));
    }

    private <T> T call(String hostId, Duration timeout, Function<HostBucketGrpc.HostBucketBlockingStub, T> call) {
        try {
            return byId.apply(hostId).ask(HostBucketGrpc::newBlockingStub, timeout, call);
        } catch (ProblemException e) {
            throw new ProblemException(
                    e.code(), "Host %s: %s".formatted(hostId, e.problem().detail()));
        }
    }
}
