package dev.ramet.api.e2b;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.admission.Shape;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Caller;
import dev.ramet.api.sandboxes.Lifecycle;
import dev.ramet.api.sandboxes.Progress;
import dev.ramet.api.sandboxes.SandboxInfo;
import dev.ramet.api.sandboxes.Snapshotting;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Create and fork. */
@Component
final class CreationRoutes implements E2bResource.Part {
    /** The clients' two defaults. Programs expect Python in both. */
    private static final Set<String> DEFAULT_TEMPLATES = Set.of("base", "code-interpreter-v1");

    private static final String PYTHON = "python";
    /** Short, so that the terms are stored early also for an operation that waits. */
    private static final double FIRST_WAIT_SECONDS = 1;

    private final Catalog catalog;
    private final Access access;
    private final Lifecycle lifecycle;
    private final Snapshotting snapshotting;
    private final SnapshotRoutes snapshots;
    private final TermsTable table;
    private final Outcomes outcomes;
    private final Documents documents;

    /** {@code secure} is not read: a sandbox always needs its token. */
    @CamelCase
    record NewSandbox(
            @JsonProperty("templateID") @Nullable String template,
            @Nullable Double timeout,
            @Nullable Integer cpuCount,
            @JsonProperty("memoryMB") @Nullable Integer memoryMib,
            @Nullable Map<String, String> metadata,
            @Nullable Map<String, String> envVars,
            @Nullable Boolean autoPause,
            @Nullable Boolean autoPauseMemory,
            @Nullable Switch autoResume,
            @Nullable Boolean secure,
            @JsonProperty("allow_internet_access") @Nullable Boolean allowInternetAccess,
            @Nullable NetworkOptions network,
            @Nullable JsonNode pausedRetentionSeconds,
            @Nullable JsonNode mcp,
            @Nullable JsonNode iam,
            @Nullable JsonNode volumeMounts) {}

    record Switch(@Nullable Boolean enabled) {}

    record Fork(@Nullable Double timeout, @Nullable Integer count) {}

    CreationRoutes(
            Catalog catalog,
            Access access,
            Lifecycle lifecycle,
            Snapshotting snapshotting,
            SnapshotRoutes snapshots,
            TermsTable table,
            Outcomes outcomes,
            Documents documents) {
        this.catalog = catalog;
        this.access = access;
        this.lifecycle = lifecycle;
        this.snapshotting = snapshotting;
        this.snapshots = snapshots;
        this.table = table;
        this.outcomes = outcomes;
        this.documents = documents;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.control("POST", "(?:v2/)?sandboxes", "createSandbox", this::create),
                Route.control("POST", "sandboxes/{id}/fork", "forkSandbox", this::fork));
    }

    private Reply create(Call call) throws IOException {
        NewSandbox body = call.body(NewSandbox.class);
        Refusal.unsupportedIf(Refusal.isGiven(body.mcp()), "E2B's MCP gateway");
        Refusal.unsupportedIf(Refusal.isGiven(body.iam()), "E2B's workload identity (iam)");
        Refusal.unsupportedIf(Refusal.isGiven(body.volumeMounts()), "volumes");
        Refusal.unsupportedIf(Refusal.isGiven(body.pausedRetentionSeconds()), "a retention for paused sandboxes");
        Refusal.unsupportedIf(Boolean.FALSE.equals(body.autoPauseMemory()), "a pause without memory");
        Caller caller = call.caller();
        String template = Limits.requiredText("templateID", body.template(), 255);
        Duration timeout = Timeouts.checked(body.timeout());
        NetworkOptions network = requireNonNullElse(body.network(), NetworkOptions.NONE);
        var options = new Lifecycle.Options(
                null,
                body.envVars(),
                body.metadata(),
                Outcomes.CAPACITY_SECONDS,
                Timeouts.idleSeconds(timeout),
                null,
                body.autoResume() != null
                        && Boolean.TRUE.equals(body.autoResume().enabled()),
                network.forNewSandbox(body.allowInternetAccess()));
        boolean isOwn = isOwnTemplate(caller, template);
        String name = !isOwn && DEFAULT_TEMPLATES.contains(template) ? PYTHON : template;
        Snapshot snapshot = isOwn || name.equals(PYTHON)
                ? null
                : snapshots.find(caller, name).orElse(null);
        Progress begun;
        if (snapshot == null) {
            var shape = new Lifecycle.Shape(name, body.cpuCount(), body.memoryMib(), null);
            begun = lifecycle.create(caller, call.idempotencyKey(), shape, options, FIRST_WAIT_SECONDS);
        } else {
            Shape.of(name, body.cpuCount(), body.memoryMib(), null)
                    .requireFits(snapshot.spec().size());
            isOwn = isOwnTemplate(caller, snapshot.spec().template());
            begun = snapshotting.restore(
                    caller, call.idempotencyKey(), snapshot.snapshotId(), 1, null, options, FIRST_WAIT_SECONDS);
        }
        var terms = new Terms(
                template,
                !isOwn,
                requireNonNullElse(network.allowPublicTraffic(), isPublicByDefault(snapshot)),
                Boolean.TRUE.equals(body.autoPause()),
                null);
        return Reply.created(
                documents.handle(complete(call, begun, terms, timeout).getFirst()));
    }

    /** All of the forks are made or none, so no entry ever has an error of its own. */
    private Reply fork(Call call) throws IOException {
        Fork body = call.body(Fork.class);
        Duration timeout = Timeouts.checked(body.timeout());
        Sandbox parent = access.resolve(call.caller(), call.id);
        Terms inherited = table.of(parent);
        var options = new Lifecycle.Options(
                null,
                null,
                null,
                Outcomes.CAPACITY_SECONDS,
                Timeouts.idleSeconds(timeout),
                null,
                null,
                NetworkOptions.UNCHANGED);
        Progress begun = lifecycle.fork(
                call.caller(), call.idempotencyKey(), parent.sandboxId(), body.count(), options, FIRST_WAIT_SECONDS);
        var terms = new Terms(
                requireNonNullElse(inherited.template(), parent.spec().template()),
                inherited.isAsUser(),
                inherited.isPublic(),
                inherited.pauses(),
                null);
        return Reply.created(complete(call, begun, terms, timeout).stream()
                .map(child -> Map.of("sandbox", documents.handle(child)))
                .toList());
    }

    private List<SandboxInfo> complete(Call call, Progress begun, Terms terms, Duration timeout) {
        List<String> sandboxIds = begun.operation().sandboxIds();
        if (begun.operation().problem() == null) {
            table.add(call.caller().tenantId(), sandboxIds, terms, timeout);
        }
        List<SandboxInfo> made = outcomes.await(call, begun).sandboxes();
        table.startAll(made.stream().map(SandboxInfo::sandbox).toList());
        call.createdIds = sandboxIds;
        return made;
    }

    /** A snapshot's services come back running, and may never have been meant for strangers. */
    private boolean isPublicByDefault(@Nullable Snapshot snapshot) {
        return snapshot == null
                || table.find(snapshot.sandboxId()).map(Terms::isPublic).orElse(false);
    }

    private boolean isOwnTemplate(Caller caller, String name) {
        return catalog.templates().find(caller.tenantId(), name).isPresent();
    }
}
