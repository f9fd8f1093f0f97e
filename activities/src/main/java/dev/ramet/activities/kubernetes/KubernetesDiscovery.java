package dev.ramet.activities.kubernetes;

import com.google.common.base.Throwables;
import dev.ramet.activities.hosts.Discovery;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows hostd's pods and the cluster's nodes. It only lists and watches them. */
public final class KubernetesDiscovery implements Discovery, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KubernetesDiscovery.class);
    private static final Duration FIRST_LIST_LIMIT = Duration.ofSeconds(15);
    private static final Set<Integer> REFUSALS = Set.of(400, 401, 403);

    private final KubernetesClient client;
    private final SharedIndexInformer<Pod> pods;
    private final SharedIndexInformer<Node> nodes;
    private final HostPods hosts;

    private KubernetesDiscovery(KubernetesClient client, String namespace, String selector, int port) {
        this.client = client;
        pods = client.pods().inNamespace(namespace).withLabelSelector(selector).runnableInformer(0);
        nodes = client.nodes().runnableInformer(0);
        hosts = new HostPods(port, InstantSource.system());
    }

    /**
     * Throws if the server refuses the selector or the account. If it does not answer, this goes on trying in the
     * background: an api that waited for it could not renew the hosts' leases.
     */
    public static KubernetesDiscovery start(ServiceAccount account, String namespace, String selector, int port)
            throws IOException, InterruptedException {
        KubernetesDiscovery discovery = new KubernetesDiscovery(account.connect(), namespace, selector, port);
        try {
            discovery.awaitFirstLists(account.server());
            return discovery;
        } catch (IOException | InterruptedException | RuntimeException e) {
            discovery.close();
            throw e;
        }
    }

    private void awaitFirstLists(URI server) throws IOException, InterruptedException {
        try {
            CompletableFuture.allOf(follow(pods), follow(nodes)).get(FIRST_LIST_LIMIT.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException | TimeoutException e) {
            KubernetesClientException refusal = refusalIn(e);
            if (refusal != null) {
                throw new IOException(
                        "Kubernetes refuses to list hostd's pods and the nodes: " + refusal.getMessage(), refusal);
            }
            LOG.warn(
                    "Kubernetes does not answer at {}, so no host is discovered until it does: {}",
                    server,
                    Throwables.getRootCause(e).toString());
        }
    }

    /** The future tells how the first attempt went. The informer never gives up. */
    private static CompletableFuture<Void> follow(SharedIndexInformer<?> informer) {
        CompletableFuture<Void> first = new CompletableFuture<>();
        informer.exceptionHandler((_, failure) -> {
            first.completeExceptionally(failure);
            return true;
        });
        var _ = informer.start().thenRun(() -> first.complete(null));
        return first;
    }

    private static @Nullable KubernetesClientException refusalIn(Throwable failure) {
        for (Throwable cause : Throwables.getCausalChain(failure)) {
            if (cause instanceof KubernetesClientException answer && REFUSALS.contains(answer.getCode())) {
                return answer;
            }
        }
        return null;
    }

    /** A pod whose node is not known yet is left out, since that node may be cordoned. */
    @Override
    public List<Endpoint> endpoints() {
        return hosts.endpoints(pods.getStore().list(), nodes.getStore()::getByKey);
    }

    @Override
    public void close() {
        pods.close();
        nodes.close();
        client.close();
    }
}
