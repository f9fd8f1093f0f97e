package dev.ramet.activities.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.NetworkLimits;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.catalog.Network;
import dev.ramet.activities.catalog.Secrets;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.identity.Sealer;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.proto.egress.Authorities;
import dev.ramet.proto.host.CertificateAuthority;
import dev.ramet.workflows.ProblemCode;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The one place where secrets' values and authorities' keys are sealed and opened. */
public final class Vault {
    private final Database database;
    private final Secrets secrets;
    private final Sealer sealer;

    /** A checked value, and the canonical hosts that may receive it. */
    public record Plain(String value, List<String> hosts) {
        /** {@code prefix} starts the fields' names in a refusal. */
        public static Plain checked(String prefix, @Nullable String value, @Nullable List<String> hosts) {
            return new Plain(
                    NetworkLimits.secretValue(prefix + "value", value),
                    NetworkLimits.secretHosts(prefix + "hosts", hosts));
        }

        @Override
        public String toString() {
            return "a secret for " + hosts;
        }
    }

    public Vault(Catalog catalog, Sealer sealer) {
        this.database = catalog.database();
        this.secrets = catalog.secrets();
        this.sealer = sealer;
    }

    /** Stores a secret for later requests, and returns its id. */
    public String store(String tenantId, String idempotencyKey, Plain plain) {
        String secretId = Ids.derive("se", sealer.sign("reusable secret", tenantId, idempotencyKey));
        Secrets.Sealed stored = secrets.addReusable(tenantId, seal(tenantId, secretId, plain));
        if (!stored.hosts().equals(plain.hosts())
                || !MessageDigest.isEqual(open(tenantId, stored), plain.value().getBytes(UTF_8))) {
            throw new ProblemException(
                    ProblemCode.CONFLICT, "This idempotency key was used for a different request. Use a new key.");
        }
        return secretId;
    }

    /**
     * Stores the values that came inside a request, and runs its admission with their ids, by variable. An id is a keyed
     * digest of the request's key and the secret, so it can stand for the value in the request's own digest.
     */
    public <T> T lend(
            String tenantId,
            String idempotencyKey,
            Map<String, Plain> values,
            Function<Map<String, String>, T> admission) {
        if (values.isEmpty()) {
            return admission.apply(Map.of());
        }
        Map<String, String> secretIds = new TreeMap<>();
        List<Secrets.Sealed> sealed = new ArrayList<>();
        values.forEach((variable, plain) -> {
            String content = StrictJson.write(List.of(idempotencyKey, variable, plain.value(), plain.hosts()));
            String secretId = Ids.derive("se", sealer.sign("secret of a request", tenantId, content));
            secretIds.put(variable, secretId);
            sealed.add(seal(tenantId, secretId, plain));
        });
        secrets.addForRequest(tenantId, sealed);
        try {
            T result = admission.apply(secretIds);
            secrets.release(sealed);
            return result;
        } catch (ProblemException refusal) {
            // After an outage, a workflow may yet admit the request.
            if (refusal.code() != ProblemCode.UNAVAILABLE) {
                secrets.release(sealed);
            }
            throw refusal;
        }
    }

    public String valueOf(String tenantId, Network.Secret secret) {
        String secretId = secret.secretId();
        // Its sandbox has been given other secrets, or destroyed, since the caller read it.
        Secrets.Sealed sealed = secrets.find(tenantId, secretId)
                .orElseThrow(() -> new ProblemException(
                        ProblemCode.UNAVAILABLE, "Secret %s has just been erased. Try again.".formatted(secretId)));
        return new String(open(tenantId, new Secrets.Sealed(secretId, secret.hosts(), sealed.sealedValue())), UTF_8);
    }

    /** Made on first use. One for each secrets key, so that losing a key does not end a tenant's use of secrets. */
    CertificateAuthority authorityOf(String tenantId) {
        String keyCheck = sealer.sign("authority", tenantId);
        return findAuthority(tenantId, keyCheck).orElseGet(() -> {
            CertificateAuthority made = Authorities.create("Ramet secrets of " + tenantId);
            database.update(
                    """
                    INSERT INTO certificate_authorities (tenant_id, key_check, certificate_pem, sealed_key)
                    VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING
                    """,
                    tenantId,
                    keyCheck,
                    made.getCertificatePem(),
                    sealer.seal(made.getPrivateKey().toByteArray(), "authority", tenantId, made.getCertificatePem()));
            return findAuthority(tenantId, keyCheck).orElseThrow();
        });
    }

    private Optional<CertificateAuthority> findAuthority(String tenantId, String keyCheck) {
        return database.sql(
                        "SELECT certificate_pem, sealed_key FROM certificate_authorities WHERE tenant_id = ? AND key_check = ?",
                        tenantId,
                        keyCheck)
                .query((row, _) -> {
                    String pem = row.getString("certificate_pem");
                    byte[] key = unseal(
                            "The tenant's certificate authority",
                            row.getString("sealed_key"),
                            "authority",
                            tenantId,
                            pem);
                    return CertificateAuthority.newBuilder()
                            .setCertificatePem(pem)
                            .setPrivateKey(ByteString.copyFrom(key))
                            .build();
                })
                .optional();
    }

    private Secrets.Sealed seal(String tenantId, String secretId, Plain plain) {
        return new Secrets.Sealed(
                secretId,
                plain.hosts(),
                sealer.seal(plain.value().getBytes(UTF_8), contextOf(tenantId, secretId, plain.hosts())));
    }

    private byte[] open(String tenantId, Secrets.Sealed secret) {
        return unseal(
                "Secret " + secret.secretId(),
                secret.sealedValue(),
                contextOf(tenantId, secret.secretId(), secret.hosts()));
    }

    private byte[] unseal(String subject, String sealed, String... context) {
        try {
            return sealer.open(sealed, context);
        } catch (Sealer.BrokenSealException _) {
            throw new ProblemException(
                    ProblemCode.INTERNAL,
                    subject
                            + " cannot be opened: the server's secrets key is not the one that sealed it, or the catalog is"
                            + " damaged. Have the operator put that key back, or give the sandbox its secrets again.");
        }
    }

    /** With the hosts, so that whoever can write to the catalog cannot send a value elsewhere. */
    private static String[] contextOf(String tenantId, String secretId, List<String> hosts) {
        return new String[] {"secret", tenantId, secretId, StrictJson.write(hosts)};
    }
}
