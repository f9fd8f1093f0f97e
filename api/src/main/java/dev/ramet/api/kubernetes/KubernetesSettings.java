package dev.ramet.api.kubernetes;

import com.google.common.net.HostAndPort;
import dev.ramet.activities.kubernetes.ServiceAccount;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code --ramet.kubernetes-*} options.
 *
 * @param kubernetesSelector the labels of hostd's pods
 * @param kubernetesUrl if absent, the API server that the kubelet names to every pod
 */
@ConfigurationProperties("ramet")
record KubernetesSettings(
        String kubernetesSelector,
        @DefaultValue("") String kubernetesNamespace,
        @DefaultValue("7264") int kubernetesHostdPort,
        @Nullable URI kubernetesUrl,

        @DefaultValue("/var/run/secrets/kubernetes.io/serviceaccount")
        String kubernetesAccountDir) {
    KubernetesSettings {
        if (kubernetesSelector.isBlank()) {
            throw new IllegalArgumentException(
                    "--ramet.kubernetes-selector must name the labels of hostd's pods: an empty one matches every pod");
        }
        if (!kubernetesNamespace.matches("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")) {
            throw new IllegalArgumentException("--ramet.kubernetes-namespace must name the namespace of hostd's pods");
        }
        if (kubernetesHostdPort < 1 || kubernetesHostdPort > 65_535) {
            throw new IllegalArgumentException("--ramet.kubernetes-hostd-port must be from 1 to 65535");
        }
    }

    ServiceAccount account(Map<String, String> environment) {
        return new ServiceAccount(
                kubernetesUrl == null ? inCluster(environment) : kubernetesUrl, Path.of(kubernetesAccountDir));
    }

    private static URI inCluster(Map<String, String> environment) {
        String host = environment.get("KUBERNETES_SERVICE_HOST");
        String port = environment.get("KUBERNETES_SERVICE_PORT");
        if (host == null || port == null) {
            throw new IllegalArgumentException("--ramet.kubernetes-url is required outside a pod");
        }
        return URI.create("https://" + HostAndPort.fromParts(host, Integer.parseInt(port)));
    }
}
