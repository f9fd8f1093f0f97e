package dev.ramet.activities.admission;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Network;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Plan;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.catalog.Templates;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.proto.host.HostDescription;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.proto.host.Template;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Decides what new sandboxes will be, from the catalog and the host as they are now. It changes nothing. */
public final class Planner {
    /** They find a run's or an evaluation's own sandboxes, which a fork or a restore of one is not. */
    private static final Set<String> OWNER_LABELS =
            Set.of("ramet.run", "ramet.evaluation", "ramet.candidate", "ramet.build");

    private final Catalog catalog;
    private final Hosts hosts;

    public Planner(Catalog catalog, Hosts hosts) {
        this.catalog = catalog;
        this.hosts = hosts;
    }

    public Plan create(String tenantId, Shape shape, SandboxOptions options) {
        catalog.sandboxes().requireFreeName(tenantId, options.name());
        Optional<Snapshot> own = ownTemplate(tenantId, shape);
        if (own.isPresent()) {
            Sandbox.Spec saved = own.get().spec();
            var origin = new Sandbox.Spec(
                    null,
                    shape.template(),
                    null,
                    null,
                    saved.hostId(),
                    saved.vmm(),
                    saved.size(),
                    saved.labels(),
                    saved.timers(),
                    saved.network());
            return restore(own.get(), origin, 1, options, false);
        }
        HostDescription host = place(shape);
        Sandbox.Spec spec = new Sandbox.Spec(
                options.name(),
                shape.template(),
                null,
                null,
                host.getHostId(),
                host.getVmm(),
                shape.size(),
                options.labels(),
                options.timers(),
                catalog.secrets().apply(tenantId, options.network(), Network.DEFAULT));
        NetworkLimits.refuseClashes(spec.network(), options.env());
        return new Plan.Make(1, spec, options.env(), Operation.Details.NONE, options.network());
    }

    public void check(String tenantId, Shape shape) {
        if (ownTemplate(tenantId, shape).isEmpty()) {
            var _ = place(shape);
        }
    }

    private Optional<Snapshot> ownTemplate(String tenantId, Shape shape) {
        Optional<Snapshot> own =
                catalog.templates().find(tenantId, shape.template()).map(Templates.Entry::snapshot);
        own.ifPresent(snapshot -> shape.requireFits(snapshot.spec().size()));
        return own;
    }

    /** The host on which a built-in template of this shape would start. Throws if it could not. */
    public HostDescription place(Shape shape) {
        HostDescription host = hosts.place(shape.template(), shape.size());
        List<String> names =
                host.getTemplatesList().stream().map(Template::getName).toList();
        if (!names.contains(shape.template())) {
            throw ProblemException.invalid(
                    "template",
                    "%s is unknown; the templates are %s and those that you have made"
                            .formatted(ProblemException.quote(shape.template()), names));
        }
        int minDiskMib = host.getTemplates(names.indexOf(shape.template())).getMinDiskMib();
        if (shape.size().getDiskMib() < minDiskMib) {
            throw ProblemException.invalid(
                    "disk_mib",
                    "must be at least %d for template '%s', not %d"
                            .formatted(
                                    minDiskMib, shape.template(), shape.size().getDiskMib()));
        }
        return host;
    }

    public Plan restore(Snapshot source, int count, SandboxOptions options, boolean diskOnly) {
        return restore(source, source.requireReady().spec(), count, options, diskOnly);
    }

    private Plan restore(Snapshot source, Sandbox.Spec inherited, int count, SandboxOptions options, boolean diskOnly) {
        return checked(
                source.tenantId(),
                count,
                inherit(source.tenantId(), inherited, inherited.parentId(), inherited.snapshotId(), options),
                overlay(catalog.snapshots().envOf(source), options.env()),
                Operation.Details.using(source.snapshotId(), diskOnly),
                options.network());
    }

    Plan fork(Sandbox parent, int count, SandboxOptions options) {
        return checked(
                parent.tenantId(),
                count,
                inherit(parent.tenantId(), parent.requireAlive().spec(), parent.sandboxId(), null, options),
                overlay(catalog.sandboxes().envOf(parent), options.env()),
                Operation.Details.NONE,
                options.network());
    }

    /** Throws if the sandbox could not take the change. */
    void checkChange(Sandbox sandbox, NetworkChange change) {
        Network network = catalog.secrets()
                .apply(
                        sandbox.tenantId(),
                        change,
                        sandbox.requireAliveOrFailed().spec().network());
        NetworkLimits.refuseClashes(network, catalog.sandboxes().envOf(sandbox));
        if (sandbox.runsIn(sandbox.vmId()) && lacksNetwork(sandbox)) {
            throw HostClient.withoutNetwork();
        }
    }

    private boolean lacksNetwork(Sandbox sandbox) {
        return hosts.byId(sandbox.spec().hostId())
                .statusOf(sandbox.vmId())
                .filter(status -> status.getState() != SandboxStatus.State.FAILED && !status.hasNetworkRevision())
                .isPresent();
    }

    private Plan checked(
            String tenantId,
            int count,
            Sandbox.Spec spec,
            Map<String, String> env,
            Operation.Details details,
            NetworkChange network) {
        catalog.sandboxes().requireFreeName(tenantId, spec.name());
        Limits.copies(count, Limits.env(env), Limits.labels(spec.labels()), spec.network());
        NetworkLimits.refuseClashes(spec.network(), env);
        return new Plan.Make(count, spec, env, details, network);
    }

    private Sandbox.Spec inherit(
            String tenantId,
            Sandbox.Spec inherited,
            @Nullable String parentId,
            @Nullable String snapshotId,
            SandboxOptions options) {
        return new Sandbox.Spec(
                options.name(),
                inherited.template(),
                parentId,
                snapshotId,
                inherited.hostId(),
                inherited.vmm(),
                inherited.size(),
                overlay(heritable(inherited.labels()), options.labels()),
                options.timers().over(inherited.timers()),
                catalog.secrets().apply(tenantId, options.network(), inherited.network()));
    }

    private static Map<String, String> heritable(Map<String, String> labels) {
        Map<String, String> kept = new TreeMap<>(labels);
        kept.keySet().removeAll(OWNER_LABELS);
        return kept;
    }

    private static Map<String, String> overlay(Map<String, String> inherited, Map<String, String> given) {
        Map<String, String> merged = new TreeMap<>(inherited);
        merged.putAll(given);
        return merged;
    }
}
