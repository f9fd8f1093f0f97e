package dev.ramet.activities.admission;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Plan;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Ticket;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.proto.host.Size;
import dev.ramet.workflows.network.NetworkInput;
import dev.ramet.workflows.sandbox.CreateSandbox;
import dev.ramet.workflows.sandbox.DestroySandbox;
import dev.ramet.workflows.sandbox.ForkSandbox;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Turns requests to create, fork, update and destroy into proposals, and admits proposals of any kind. A workflow's
 * first activity admits through it, and REST asks it beforehand, to spare a hopeless request its workflow.
 */
public final class Admission {
    private final Catalog catalog;
    private final Requests requests;
    private final Planner planner;

    public Admission(Catalog catalog, Hosts hosts) {
        this.catalog = catalog;
        this.requests = new Requests(catalog.tenants());
        this.planner = new Planner(catalog, hosts);
    }

    public Proposal propose(CreateSandbox.Request request, String defaultKey) {
        String tenantId = requests.tenantOf(request.tenantId(), request.unknownFields());
        Shape shape = Shape.of(request.template(), request.vcpus(), request.memoryMib(), request.diskMib());
        SandboxOptions options = SandboxOptions.of(
                request.name(),
                request.env(),
                request.labels(),
                request.capacityTimeout(),
                SandboxOptions.checkedTimers(request.idleTimeout(), request.maxLifetime(), request.autoResume()),
                NetworkLimits.change(request));
        Size size = shape.size();
        String digest = options.digestWith(shape.template(), size.getVcpus(), size.getMemoryMib(), size.getDiskMib());
        String key = Requests.key(request.idempotencyKey(), defaultKey);
        return new Proposal(
                Requests.ticket(tenantId, Operation.Kind.CREATE, key, digest, null),
                options.capacityTimeout(),
                () -> planner.create(tenantId, shape, options));
    }

    public Proposal propose(ForkSandbox.Request request, String defaultKey) {
        String tenantId = requests.tenantOf(request.tenantId(), request.unknownFields());
        String parent = Requests.reference("sandbox", request.sandbox());
        SandboxOptions options = SandboxOptions.of(
                request.name(),
                request.env(),
                request.labels(),
                request.capacityTimeout(),
                SandboxOptions.checkedTimers(request.idleTimeout(), request.maxLifetime(), request.autoResume()),
                NetworkLimits.change(request));
        String requesterId = Boolean.TRUE.equals(request.selfRequested()) ? parent : null;
        if (requesterId != null) {
            checkSelfRequested(requesterId, options);
        }
        int count = options.checkedCount(request.count());
        String key = Requests.key(request.idempotencyKey(), defaultKey);
        return new Proposal(
                Requests.ticket(tenantId, Operation.Kind.FORK, key, options.digestWith(parent, count), requesterId),
                options.capacityTimeout(),
                () -> planner.fork(catalog.sandboxes().resolve(tenantId, parent), count, options));
    }

    public Proposal propose(DestroySandbox.Request request, String defaultKey) {
        String tenantId = requests.tenantOf(request.tenantId(), request.unknownFields());
        String sandbox = Requests.reference("sandbox", request.sandbox());
        String key = Requests.key(request.idempotencyKey(), defaultKey);
        return new Proposal(
                Requests.ticket(tenantId, Operation.Kind.DESTROY, key, Ids.digest(sandbox), null),
                Duration.ZERO,
                () -> new Plan.Destroy(catalog.sandboxes().resolve(tenantId, sandbox)));
    }

    /** An update has no workflow: it is recorded as it is admitted. Null leaves a setting as it is. */
    public Proposal proposeUpdate(
            String tenantId,
            String key,
            String idOrName,
            @Nullable Map<String, String> labels,
            @Nullable Double idleTimeout,
            NetworkInput networkInput) {
        String sandbox = Requests.reference("sandbox", idOrName);
        Limits.labels(labels);
        Long idleMillis = SandboxOptions.checkedTimers(idleTimeout, null, null).idleTimeoutMillis();
        NetworkChange network = NetworkLimits.change(networkInput);
        List<@Nullable Object> parts = new ArrayList<>(Arrays.asList(sandbox, labels, idleMillis));
        // Stored for days: a new field may join the digest only when it is given.
        if (network.changesAnything()) {
            parts.add(network);
        }
        String digest = Ids.digest(StrictJson.write(parts));
        return new Proposal(Requests.ticket(tenantId, Operation.Kind.UPDATE, key, digest, null), Duration.ZERO, () -> {
            Sandbox target = catalog.sandboxes().resolve(tenantId, sandbox);
            if (network.changesAnything()) {
                planner.checkChange(target, network);
            }
            return new Plan.Update(target, labels, idleMillis, network);
        });
    }

    /** Throws whatever {@link #admit} would throw now, but changes nothing. Returns the key's operation, if any. */
    public Optional<Operation> check(Proposal proposal) {
        return replayOr(proposal, plan -> {
            if (plan instanceof Plan.Make make) {
                catalog.quotas().requireRoom(proposal.ticket().tenantId(), make);
            }
            return Optional.empty();
        });
    }

    /** Returns the key's operation, which it begins if there is none. */
    public Operation admit(Proposal proposal, String workflowId) {
        return replayOr(proposal, plan -> Optional.of(catalog.operations().begin(proposal.ticket(), plan, workflowId)))
                .orElseThrow();
    }

    /** The key comes first, so that a retry replays whatever has become of the name or the sandbox since. */
    private Optional<Operation> replayOr(Proposal proposal, Function<Plan, Optional<Operation>> onNew) {
        Ticket ticket = proposal.ticket();
        Optional<Operation> earlier = catalog.operations().findByKey(ticket);
        if (earlier.isPresent()) {
            return earlier;
        }
        try {
            return onNew.apply(proposal.planner().get());
        } catch (ProblemException refusal) {
            // A twin of this request, admitted meanwhile, may be what took the name or destroyed the sandbox.
            return Optional.of(catalog.operations().findByKey(ticket).orElseThrow(() -> refusal));
        }
    }

    /** The owner finds sandboxes by name and label, and bounds them by timers and networks, so one chooses none. */
    private static void checkSelfRequested(String parent, SandboxOptions options) {
        if (!Ids.isSandbox(parent)) {
            throw ProblemException.invalid("sandbox", "must be an id when self_requested is true");
        }
        refuseToToken("name", options.name() != null);
        refuseToToken("labels", !options.labels().isEmpty());
        refuseToToken("idle_timeout", options.timers().idleTimeoutMillis() != null);
        refuseToToken("max_lifetime", options.timers().maxLifetimeMillis() != null);
        refuseToToken("egress", options.network().egress() != null);
        refuseToToken("secrets", options.network().secretIds() != null);
        refuseToToken("api_access", options.network().apiAccess() != null);
    }

    public static void refuseToToken(String field, boolean given) {
        if (given) {
            throw ProblemException.invalid(field, "cannot be set with a sandbox token; use an API key");
        }
    }
}
