package dev.ramet.api.template;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.network.Vault;
import dev.ramet.activities.template.TemplateAdmission;
import dev.ramet.activities.template.image.ImageName;
import dev.ramet.api.sandboxes.NetworkFields;
import dev.ramet.workflows.network.NetworkInput;
import dev.ramet.workflows.network.SecretInput;
import dev.ramet.workflows.template.BuildTemplate;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The body that starts a build. */
record BuildRequest(
        @Nullable String name,
        @Schema(description = "Its text") @Nullable String dockerfile,
        @Schema(description = "A tar archive") @Nullable String contextArtifactId,
        @Nullable String image,

        @Schema(description = "From docker save, or an OCI layout") @Nullable
        String imageArtifactId,

        @Nullable Map<String, String> buildArgs,
        @Nullable String target,

        @Schema(description = "By HOST or HOST:PORT") @Nullable
        Map<String, RegistryCredential> registryAuth,

        @Schema(description = COMMAND) @Nullable Object start,
        @Schema(description = COMMAND) @Nullable Object ready,
        @Nullable Double readyTimeout,
        @Nullable Integer vcpus,
        @Nullable Integer memoryMib,
        @Nullable Integer diskMib,
        @Nullable Boolean noCache,
        @Nullable Double timeout,
        @Nullable EgressRequest egress,
        @Nullable Map<String, SecretRequest> secrets)
        implements NetworkFields {
    private static final String COMMAND = "A string for sh -c, or a list of arguments";
    private static final int MAX_CREDENTIAL_BYTES = 16 * 1024;

    @Schema(description = "Either username and password, or the secret_id of USER:PASSWORD")
    record RegistryCredential(
            @Nullable String username,
            @Nullable String password,
            @Nullable String secretId) {
        @Override
        public String toString() {
            return "a registry's credential";
        }
    }

    @Override
    public @Nullable Boolean apiAccess() {
        return null;
    }

    /** Those that came as values, by registry. */
    Map<String, Vault.Plain> passwords() {
        Map<String, Vault.Plain> passwords = new TreeMap<>();
        credentials().forEach((given, credential) -> {
            String registry = TemplateAdmission.registry(given);
            String field = "registry_auth." + registry;
            if (credential.secretId() == null) {
                String value = Limits.requiredText(field + ".username", credential.username(), MAX_CREDENTIAL_BYTES)
                        + ":" + Limits.requiredText(field + ".password", credential.password(), MAX_CREDENTIAL_BYTES);
                passwords.put(given, new Vault.Plain(value, List.of(ImageName.hostOf(registry))));
            } else if (credential.username() != null || credential.password() != null) {
                throw ProblemException.invalid(field, "must have either username and password, or secret_id");
            }
        });
        return passwords;
    }

    BuildTemplate.Request toInput(String tenantId, String key, NetworkInput network, Map<String, String> passwordIds) {
        Map<String, SecretInput> auth = new TreeMap<>();
        credentials()
                .forEach((registry, credential) -> auth.put(
                        registry,
                        new SecretInput(passwordIds.getOrDefault(registry, credential.secretId()), Map.of())));
        return new BuildTemplate.Request(
                tenantId,
                key,
                null,
                name,
                dockerfile,
                contextArtifactId,
                image,
                imageArtifactId,
                buildArgs,
                target,
                auth,
                start,
                ready,
                readyTimeout,
                vcpus,
                memoryMib,
                diskMib,
                noCache,
                timeout,
                network.egress(),
                network.secrets(),
                Map.of());
    }

    private Map<String, RegistryCredential> credentials() {
        Map<String, RegistryCredential> credentials = requireNonNullElse(registryAuth, Map.of());
        TemplateAdmission.checkRegistryCount(credentials.size());
        return credentials;
    }
}
