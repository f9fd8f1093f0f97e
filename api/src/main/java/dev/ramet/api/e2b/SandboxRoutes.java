package dev.ramet.api.e2b;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Scope;
import dev.ramet.api.sandboxes.Inventory;
import dev.ramet.api.sandboxes.Lifecycle;
import dev.ramet.api.sandboxes.NetworkFields;
import dev.ramet.api.sandboxes.Progress;
import dev.ramet.api.sandboxes.SandboxInfo;
import dev.ramet.api.sandboxes.Snapshotting;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** What reads or changes one sandbox from outside. */
@Component
final class SandboxRoutes implements E2bResource.Part {
    private final Access access;
    private final Inventory inventory;
    private final Lifecycle lifecycle;
    private final Snapshotting snapshotting;
    private final TermsTable table;
    private final Timeouts timeouts;
    private final Outcomes outcomes;
    private final Documents documents;

    @CamelCase
    record Connect(
            @Nullable Double timeout,
            @Nullable Boolean memory,
            @Nullable JsonNode cpuCount,
            @JsonProperty("memoryMB") @Nullable JsonNode memoryMib) {}

    @CamelCase
    record Pause(@Nullable Boolean memory, @Nullable Boolean requireHealthyGuest) {}

    record NewTimeout(@Nullable Double timeout) {}

    SandboxRoutes(
            Access access,
            Inventory inventory,
            Lifecycle lifecycle,
            Snapshotting snapshotting,
            TermsTable table,
            Timeouts timeouts,
            Outcomes outcomes,
            Documents documents) {
        this.access = access;
        this.inventory = inventory;
        this.lifecycle = lifecycle;
        this.snapshotting = snapshotting;
        this.table = table;
        this.timeouts = timeouts;
        this.outcomes = outcomes;
        this.documents = documents;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.control("GET", "sandboxes/(?!metrics$){id}", "getSandbox", this::get),
                Route.control("DELETE", "sandboxes/{id}", "destroySandbox", this::kill),
                Route.control("POST", "(?:v2/)?sandboxes/{id}/connect", "connectSandbox", this::connect),
                Route.control("POST", "sandboxes/{id}/pause", "pauseSandbox", this::pause),
                Route.control("POST", "sandboxes/{id}/timeout", "setTimeout", this::setTimeout),
                Route.control("PUT", "sandboxes/{id}/network", "updateSandbox", this::setNetwork),
                Route.inside("GET", "health", Route.Style.PLAIN, "getSandbox", Scope.INFO, this::health));
    }

    private Reply get(Call call) {
        return Reply.ok(documents.describe(alive(call)));
    }

    /** It never wakes a sandbox. */
    private Reply health(Call call) {
        requireRunning(inventory.get(call.caller(), requireNonNull(call.target)).sandbox());
        return Reply.NO_CONTENT;
    }

    private Reply kill(Call call) {
        Sandbox sandbox = access.resolve(call.caller(), call.id);
        if (sandbox.state() == Sandbox.State.DESTROYED) {
            throw new ProblemException(
                    ProblemCode.SANDBOX_NOT_FOUND, "Sandbox %s was destroyed.".formatted(sandbox.sandboxId()));
        }
        outcomes.await(
                call,
                lifecycle.destroy(call.caller(), call.idempotencyKey(), sandbox.sandboxId(), Outcomes.WAIT_SECONDS));
        return Reply.NO_CONTENT;
    }

    private Reply connect(Call call) throws IOException {
        Connect body = call.body(Connect.class);
        Refusal.unsupportedIf(
                Refusal.isGiven(body.cpuCount()) || Refusal.isGiven(body.memoryMib()), "resizing a sandbox");
        Duration timeout = Timeouts.checked(body.timeout());
        Sandbox sandbox = alive(call);
        boolean resumes = sandbox.state() != Sandbox.State.RUNNING;
        if (resumes) {
            var start = new Snapshotting.Start(Outcomes.CAPACITY_SECONDS, Boolean.FALSE.equals(body.memory()));
            Progress begun = snapshotting.resume(
                    call.caller(), call.idempotencyKey(), sandbox.sandboxId(), start, Outcomes.WAIT_SECONDS);
            sandbox = outcomes.await(call, begun).sandboxes().getFirst().sandbox();
        }
        Terms terms = join(sandbox);
        if (terms.template() != null || terms.endsAt() != null) {
            timeouts.set(call.caller(), sandbox, timeout, !resumes);
        }
        String token = access.tokensShownTo(call.caller()).apply(sandbox.sandboxId());
        return new Reply.Whole(resumes ? 201 : 200, documents.handle(new SandboxInfo(sandbox, token, null)), null);
    }

    private Reply pause(Call call) throws IOException {
        Pause body = call.body(Pause.class);
        Refusal.unsupportedIf(Boolean.FALSE.equals(body.memory()), "a pause without memory");
        Refusal.unsupportedIf(Boolean.TRUE.equals(body.requireHealthyGuest()), "a strict pause");
        try {
            Sandbox sandbox = alive(call);
            if (sandbox.state() == Sandbox.State.PAUSED) {
                throw sandbox.paused();
            }
            outcomes.await(
                    call,
                    snapshotting.pause(
                            call.caller(), call.idempotencyKey(), sandbox.sandboxId(), Outcomes.WAIT_SECONDS));
        } catch (ProblemException refusal) {
            // The clients take any 409 to mean that it was paused already.
            boolean wouldMislead =
                    refusal.code() == ProblemCode.CONFLICT || refusal.code() == ProblemCode.SNAPSHOT_UNUSABLE;
            throw wouldMislead ? new Refusal(422, "aborted", refusal.problem().detail()) : refusal;
        }
        return Reply.NO_CONTENT;
    }

    private Reply setTimeout(Call call) throws IOException {
        Duration timeout = Timeouts.checked(
                Call.required("timeout", call.body(NewTimeout.class).timeout()));
        Sandbox sandbox = access.resolve(call.caller(), call.id);
        requireRunning(sandbox);
        var _ = join(sandbox);
        timeouts.set(call.caller(), sandbox, timeout, false);
        return Reply.NO_CONTENT;
    }

    private Reply setNetwork(Call call) throws IOException {
        NetworkOptions options = call.body(NetworkOptions.class);
        NetworkFields network = options.asReplacement();
        SandboxInfo updated = lifecycle.update(call.caller(), call.idempotencyKey(), call.id, null, null, network);
        if (options.closesHosts()) {
            table.makePrivate(updated.sandbox().sandboxId());
        }
        return Reply.NO_CONTENT;
    }

    /** Gives terms to a sandbox that was made through another API. */
    private Terms join(Sandbox sandbox) {
        return table.find(sandbox.sandboxId()).orElseGet(() -> {
            table.add(sandbox.tenantId(), List.of(sandbox.sandboxId()), Terms.FOREIGN, null);
            return table.of(sandbox);
        });
    }

    private Sandbox alive(Call call) {
        return access.resolve(call.caller(), call.id).requireAlive();
    }

    private static void requireRunning(Sandbox sandbox) {
        if (sandbox.requireAlive().state() != Sandbox.State.RUNNING) {
            throw sandbox.paused();
        }
    }
}
