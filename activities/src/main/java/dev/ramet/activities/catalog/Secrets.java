package dev.ramet.activities.catalog;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.springframework.jdbc.core.RowCallbackHandler;

/**
 * The sealed values, and how long each is kept. A row comes to refer to a secret only in a transaction that has found
 * it, or that copies the reference from a live row. So one that nothing refers to can be erased.
 */
public final class Secrets {
    /** How long a reusable secret outlasts its last use. */
    public static final Duration RETENTION = Duration.ofDays(7);

    /** Added to the retention, so that a secret in use is written once in this time rather than in every round. */
    private static final Duration RENEWAL_INTERVAL = Duration.ofHours(1);
    /** How long a value that came inside a request waits for its admission, if nobody says that it is decided. */
    private static final Duration ADMISSION_PATIENCE = Duration.ofHours(1);

    private static final int MAX_REUSABLE = 10_000;
    private static final int ERASED_A_ROUND = 1000;

    private final Database database;
    private final InstantSource clock;

    public record Sealed(String secretId, List<String> hosts, String sealedValue) {}

    Secrets(Database database, InstantSource clock) {
        this.database = database;
        this.clock = clock;
    }

    public Optional<Sealed> find(String tenantId, String secretId) {
        return database.sql(
                        "SELECT hosts, sealed_value FROM secrets WHERE tenant_id = ? AND secret_id = ?",
                        tenantId,
                        secretId)
                .query((row, _) -> new Sealed(
                        secretId,
                        NetworkColumns.texts(row.getString("hosts"), secretId),
                        row.getString("sealed_value")))
                .optional();
    }

    /** Stores a secret for later requests, unless its id has one. Returns the one that it has now. */
    public Sealed addReusable(String tenantId, Sealed secret) {
        return database.write(() -> find(tenantId, secret.secretId()).orElseGet(() -> {
            requireRoom(tenantId);
            insert(tenantId, secret, true, RETENTION);
            return secret;
        }));
    }

    /** Stores the values that came inside a request, and keeps them until {@link #release}. */
    public void addForRequest(String tenantId, List<Sealed> secrets) {
        database.write(() -> secrets.stream()
                .mapToInt(secret -> insert(tenantId, secret, false, ADMISSION_PATIENCE))
                .sum());
    }

    /** Their request has been admitted or refused, so from now on only references keep them. */
    public void release(List<Sealed> secrets) {
        database.write(() -> secrets.stream()
                .mapToInt(secret -> database.update(
                        "UPDATE secrets SET keep_until_millis = 0 WHERE secret_id = ?", secret.secretId()))
                .sum());
    }

    /** The settings after the change. Throws if it names a secret that the tenant does not have. */
    public Network apply(String tenantId, NetworkChange change, Network before) {
        return new Network(
                requireNonNullElse(change.egress(), before.egress()),
                change.secretIds() == null ? before.secrets() : resolve(tenantId, change.secretIds()),
                requireNonNullElse(change.apiAccess(), before.apiAccess()));
    }

    /**
     * Keeps the change's secrets until the owner is closed. For the transaction that records the owner. Returns the
     * default settings after the change.
     */
    public Network hold(String tenantId, String ownerId, NetworkChange change) {
        Network given = adopt(tenantId, change, Network.DEFAULT);
        for (Network.Secret secret : given.secrets().values()) {
            database.update(
                    "INSERT INTO secret_holds (tenant_id, owner_id, secret_id) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                    tenantId,
                    ownerId,
                    secret.secretId());
        }
        return given;
    }

    /** Erases the values whose time is up and that nothing refers to, and renews the reusable ones that are in use. */
    public void eraseUnused() {
        // Nearly always there is nothing to write, and a read keeps no writer waiting.
        Set<String> used = usedIds();
        List<String> renewable = ids("reusable AND keep_until_millis < ?", clock.millis() + RETENTION.toMillis());
        renewable.stream().filter(used::contains).forEach(this::renew);
        if (!erasable(used).isEmpty()) {
            database.write(() -> erasable(usedIds()).stream()
                    .mapToInt(secretId -> database.update("DELETE FROM secrets WHERE secret_id = ?", secretId))
                    .sum());
        }
    }

    /** As {@link #apply}, for the transaction that stores the result. */
    Network adopt(String tenantId, NetworkChange change, Network before) {
        Network after = apply(tenantId, change, before);
        change.givenSecretIds().values().forEach(this::renew);
        return after;
    }

    private Map<String, Network.Secret> resolve(String tenantId, Map<String, String> secretIds) {
        Map<String, Network.Secret> resolved = new TreeMap<>();
        secretIds.forEach((variable, secretId) -> {
            Sealed found = find(tenantId, secretId)
                    .orElseThrow(() -> new ProblemException(
                            ProblemCode.NOT_FOUND,
                            "secrets.%s: there is no secret %s. One that nothing uses is erased after %d days."
                                    .formatted(variable, secretId, RETENTION.toDays())));
            resolved.put(variable, new Network.Secret(secretId, found.hosts()));
        });
        return resolved;
    }

    private List<String> erasable(Set<String> used) {
        return ids("keep_until_millis <= ?", clock.millis()).stream()
                .filter(secretId -> !used.contains(secretId))
                .limit(ERASED_A_ROUND)
                .toList();
    }

    /** Pauses and the pins of operations do not count: what starts from one has its sandbox's own settings. */
    private Set<String> usedIds() {
        Set<String> used = new HashSet<>(database.sql("SELECT DISTINCT secret_id FROM secret_holds")
                .query((row, _) -> row.getString(1))
                .list());
        RowCallbackHandler collect = row -> NetworkColumns.secrets(row.getString(1), "a sandbox or a snapshot")
                .values()
                .forEach(secret -> used.add(secret.secretId()));
        database.sql("""
                SELECT secrets FROM sandboxes
                WHERE secrets IS NOT NULL AND state IN ('creating', 'running', 'pausing', 'paused', 'resuming', 'failed')
                UNION
                SELECT secrets FROM snapshots
                WHERE secrets IS NOT NULL AND state IN ('saving', 'ready') AND (listed OR owner_id IS NOT NULL)
                """).query(collect);
        return used;
    }

    private void renew(String secretId) {
        database.update(
                "UPDATE secrets SET keep_until_millis = ? WHERE secret_id = ? AND reusable",
                clock.millis() + RETENTION.plus(RENEWAL_INTERVAL).toMillis(),
                secretId);
    }

    private int insert(String tenantId, Sealed secret, boolean reusable, Duration keep) {
        return database.update(
                """
                INSERT INTO secrets (secret_id, tenant_id, hosts, sealed_value, reusable, keep_until_millis)
                VALUES (?, ?, ?, ?, ?, ?)
                ON CONFLICT (secret_id) DO UPDATE SET keep_until_millis = excluded.keep_until_millis
                """,
                secret.secretId(),
                tenantId,
                StrictJson.write(secret.hosts()),
                secret.sealedValue(),
                reusable,
                clock.millis() + keep.toMillis());
    }

    private void requireRoom(String tenantId) {
        if (ids("tenant_id = ? AND reusable", tenantId).size() >= MAX_REUSABLE) {
            throw new ProblemException(
                    ProblemCode.QUOTA_EXCEEDED,
                    "A tenant may have %d stored secrets. Use their ids again, or wait for unused ones to be erased."
                            .formatted(MAX_REUSABLE));
        }
    }

    private List<String> ids(String where, Object parameter) {
        return database.sql("SELECT secret_id FROM secrets WHERE " + where, parameter)
                .query((row, _) -> row.getString(1))
                .list();
    }
}
