package dev.ramet.activities.kubernetes;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The way to one Kubernetes API server. Nothing is taken from a kubeconfig or from the client's own variables, which
 * could name another cluster, or an administrator.
 *
 * @param folder has the files {@code token} and {@code ca.crt}
 */
public record ServiceAccount(URI server, Path folder) {
    private static final int RECONNECT_MILLIS = 250;

    public ServiceAccount {
        if (!"https".equals(server.getScheme()) || server.getHost() == null) {
            throw new IllegalArgumentException(
                    "The Kubernetes API server's URL must be https://HOST:PORT, not " + server);
        }
        for (String name : List.of("token", "ca.crt")) {
            if (!Files.isReadable(folder.resolve(name))) {
                throw new IllegalArgumentException(
                        "The Kubernetes service account's %s cannot be read".formatted(folder.resolve(name)));
            }
        }
    }

    KubernetesClient connect() {
        Config config = Config.empty();
        config.setMasterUrl(server.resolve("/").toString());
        config.setCaCertFile(folder.resolve("ca.crt").toString());
        config.setOauthTokenProvider(this::token);
        // The informers retry by themselves, at up to 32 times this interval.
        config.setRequestRetryBackoffLimit(0);
        config.setWatchReconnectInterval(RECONNECT_MILLIS);
        return new KubernetesClientBuilder()
                .withConfig(config)
                .withHttpClientFactory(new JdkHttpClientFactory())
                .build();
    }

    /** Read for each request, since the kubelet replaces it before it expires. */
    private String token() {
        try {
            return Files.readString(folder.resolve("token")).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
