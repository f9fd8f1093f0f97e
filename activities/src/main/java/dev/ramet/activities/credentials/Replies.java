package dev.ramet.activities.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.identity.Sealer;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes a change to the catalog safe to retry, by keeping its answer, sealed, under the idempotency key. */
public final class Replies {
    private static final Duration RETENTION = Duration.ofDays(7);
    private static final String PURPOSE = "reply";

    private final Database database;
    private final Sealer sealer;
    private final InstantSource clock;

    /** The operator's keys are apart from the tenant's own, so that neither can replay the other's answers. */
    public record Key(
            String tenantId, boolean ofOperator, @Nullable String idempotencyKey) {}

    private record Done(boolean done) {}

    private record Stored(String requestDigest, String sealedReply) {}

    public Replies(Database database, Sealer sealer, InstantSource clock) {
        this.database = database;
        this.sealer = sealer;
        this.clock = clock;
    }

    /** Makes the change and keeps its answer in one transaction, or returns the answer that the key already has. */
    public <T> T once(Key key, List<Object> request, Class<T> type, Supplier<T> change) {
        if (key.idempotencyKey() == null) {
            return change.get();
        }
        String keyDigest = Ids.digest(
                key.ofOperator() ? "operator" : "tenant",
                Limits.idempotencyKey("Idempotency-Key", key.idempotencyKey()));
        String requestDigest = Ids.digest(StrictJson.write(request));
        return database.write(() -> {
            Optional<Stored> earlier = database.sql(
                            "SELECT * FROM replies WHERE tenant_id = ? AND key_digest = ?", key.tenantId(), keyDigest)
                    .query((row, _) -> new Stored(row.getString("request_digest"), row.getString("sealed_reply")))
                    .optional();
            if (earlier.isPresent()) {
                return replay(earlier.get(), requestDigest, type, PURPOSE, key.tenantId(), keyDigest);
            }
            T reply = change.get();
            database.update(
                    "INSERT INTO replies (tenant_id, key_digest, request_digest, sealed_reply, created_at_millis) VALUES (?, ?, ?, ?, ?)",
                    key.tenantId(),
                    keyDigest,
                    requestDigest,
                    sealer.seal(StrictJson.write(reply).getBytes(UTF_8), PURPOSE, key.tenantId(), keyDigest),
                    clock.millis());
            return reply;
        });
    }

    /** The same, for a change that has no answer. */
    public void once(Key key, List<Object> request, Runnable change) {
        var _ = once(key, request, Done.class, () -> {
            change.run();
            return new Done(true);
        });
    }

    public void prune() {
        database.update("DELETE FROM replies WHERE created_at_millis < ?", clock.millis() - RETENTION.toMillis());
    }

    private <T> T replay(Stored stored, String requestDigest, Class<T> type, String... context) {
        if (!stored.requestDigest().equals(requestDigest)) {
            throw new ProblemException(
                    ProblemCode.CONFLICT, "This idempotency key was used for another request. Use a new one.");
        }
        return StrictJson.readObject(sealer.open(stored.sealedReply(), context), type);
    }
}
