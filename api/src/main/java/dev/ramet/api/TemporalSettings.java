package dev.ramet.api;

import static java.util.Objects.requireNonNull;

import io.temporal.serviceclient.WorkflowServiceStubsOptions;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code --ramet.temporal-*} options.
 *
 * @param temporalTls if absent, TLS is on when a file or the server's name is given
 */
@ConfigurationProperties("ramet")
record TemporalSettings(
        String temporalAddress,
        @DefaultValue("default") String temporalNamespace,
        @Nullable Boolean temporalTls,
        @Nullable Path temporalCaFile,
        @Nullable Path temporalCertFile,
        @Nullable Path temporalKeyFile,
        @Nullable String temporalServerName,
        @Nullable Path temporalApiKeyFile) {
    TemporalSettings {
        requireNonNull(temporalAddress, "--ramet.temporal-address is required");
        if (temporalNamespace.isBlank()) {
            throw new IllegalArgumentException("--ramet.temporal-namespace must not be empty");
        }
        if (temporalServerName != null && temporalServerName.isEmpty()) {
            temporalServerName = null;
        }
        if ((temporalCertFile == null) != (temporalKeyFile == null)) {
            throw new IllegalArgumentException(
                    "--ramet.temporal-cert-file and --ramet.temporal-key-file need each other");
        }
        boolean needsTls = temporalCaFile != null || temporalCertFile != null || temporalServerName != null;
        if (temporalTls == null) {
            temporalTls = needsTls || temporalApiKeyFile != null;
        } else if (!temporalTls && needsTls) {
            throw new IllegalArgumentException(
                    "--ramet.temporal-tls=false cannot go with a CA, a certificate or a server name for Temporal");
        }
    }

    String namespace() {
        return temporalNamespace;
    }

    /** Throws if one of the files is of no use. */
    WorkflowServiceStubsOptions.Builder connection() {
        boolean tls = Boolean.TRUE.equals(temporalTls);
        WorkflowServiceStubsOptions.Builder options = WorkflowServiceStubsOptions.newBuilder()
                .setTarget(temporalAddress)
                .setEnableHttps(tls);
        if (tls) {
            options.setSslContext(new TemporalTls(temporalCaFile, temporalCertFile, temporalKeyFile));
        }
        String serverName = temporalServerName;
        if (serverName != null) {
            options.setChannelInitializer(channel -> channel.overrideAuthority(serverName));
        }
        if (temporalApiKeyFile != null) {
            options.addApiKey(new TemporalApiKey(temporalApiKeyFile)::current);
        }
        return options;
    }
}
