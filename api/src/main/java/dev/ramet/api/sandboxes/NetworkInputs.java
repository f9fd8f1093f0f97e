package dev.ramet.api.sandboxes;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.NetworkLimits;
import dev.ramet.activities.network.Vault;
import dev.ramet.workflows.network.EgressInput;
import dev.ramet.workflows.network.NetworkInput;
import dev.ramet.workflows.network.SecretInput;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Turns a body's network fields into a workflow's, by storing the secrets' values and putting ids in their place. */
@Component
public final class NetworkInputs {
    private final Vault vault;

    private record Input(
            @Nullable EgressInput egress,
            @Nullable Map<String, SecretInput> secrets,
            @Nullable Boolean apiAccess) implements NetworkInput {}

    NetworkInputs(Vault vault) {
        this.vault = vault;
    }

    /** {@code admission} must return only once its request has been admitted: the values are kept until then. */
    public <T> T admit(String tenantId, String key, NetworkFields fields, Function<NetworkInput, T> admission) {
        NetworkFields.EgressRequest givenEgress = fields.egress();
        EgressInput egress =
                givenEgress == null ? null : new EgressInput(givenEgress.allow(), givenEgress.open(), Map.of());
        Map<String, NetworkFields.SecretRequest> given = fields.secrets();
        if (given == null) {
            return admission.apply(new Input(egress, null, fields.apiAccess()));
        }
        return vault.lend(tenantId, key, valuesIn(given), secretIds -> {
            Map<String, SecretInput> secrets = new TreeMap<>();
            given.forEach((variable, secret) -> secrets.put(
                    variable, new SecretInput(secretIds.getOrDefault(variable, secret.secretId()), Map.of())));
            return admission.apply(new Input(egress, secrets, fields.apiAccess()));
        });
    }

    private static Map<String, Vault.Plain> valuesIn(Map<String, NetworkFields.SecretRequest> given) {
        NetworkLimits.secretVariables(given.keySet());
        Map<String, Vault.Plain> values = new TreeMap<>();
        given.forEach((variable, secret) -> {
            String field = "secrets." + variable;
            if (secret.secretId() == null) {
                values.put(variable, Vault.Plain.checked(field + ".", secret.value(), secret.hosts()));
            } else if (secret.value() != null || secret.hosts() != null) {
                throw ProblemException.invalid(field, "must have either value and hosts, or secret_id");
            }
        });
        return values;
    }
}
