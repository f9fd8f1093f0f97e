package dev.ramet.api.e2b;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.ramet.activities.catalog.Egress;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.api.preview.proxy.PreviewProxy;
import dev.ramet.api.sandboxes.SandboxInfo;
import java.time.Instant;
import java.util.List;
import org.springframework.stereotype.Component;

/** A sandbox as E2B's clients read one. */
@Component
final class Documents {
    /** The clients choose features by this. From 0.6 they would expect file metadata, and entries in watch events. */
    private static final String ENVD_VERSION = "0.5.7";
    /** The clients require an end. */
    private static final Instant NEVER = Instant.parse("9999-01-01T00:00:00Z");

    private final TermsTable table;
    private final PreviewHosts hosts;
    private final PreviewProxy proxy;

    Documents(TermsTable table, PreviewHosts hosts, PreviewProxy proxy) {
        this.table = table;
        this.hosts = hosts;
        this.proxy = proxy;
    }

    /** With the tokens by which a client goes on. */
    ObjectNode handle(SandboxInfo info) {
        return describe(info.sandbox())
                .put("envdAccessToken", info.token())
                .put("trafficAccessToken", hosts.tokenOf(info.sandbox()).text());
    }

    ObjectNode describe(Sandbox sandbox) {
        Terms terms = table.of(sandbox);
        Sandbox.Spec spec = sandbox.spec();
        String template = requireNonNullElse(terms.template(), spec.template());
        Egress egress = spec.network().egress();
        ObjectNode document = StrictJson.MAPPER
                .createObjectNode()
                .put("sandboxID", sandbox.sandboxId())
                .put("templateID", template)
                .put("alias", template)
                .put("clientID", "ramet")
                .put("domain", proxy.domain())
                .put("envdVersion", ENVD_VERSION)
                .put("state", sandbox.state() == Sandbox.State.RUNNING ? "running" : "paused")
                .put("startedAt", sandbox.createdAt().toString())
                .put("endAt", requireNonNullElse(terms.endsAt(), NEVER).toString())
                .put("cpuCount", spec.size().getVcpus())
                .put("memoryMB", spec.size().getMemoryMib())
                .put("diskSizeMB", spec.size().getDiskMib())
                .put("allowInternetAccess", egress.open())
                .putNull("pausedRetentionSeconds")
                .putNull("expiresAt")
                .putPOJO("metadata", spec.labels());
        document.putObject("lifecycle")
                .put("onTimeout", terms.pauses() ? "pause" : "kill")
                .put("autoResume", Boolean.TRUE.equals(spec.timers().autoResume()));
        ObjectNode network = document.putObject("network").put("allowPublicTraffic", terms.isPublic());
        if (!egress.open()) {
            network.putPOJO("allowOut", egress.allow()).putPOJO("denyOut", List.of(NetworkOptions.ALL_TRAFFIC));
        }
        return document;
    }
}
