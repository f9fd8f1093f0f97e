package dev.ramet.api.sandboxes;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.SandboxQuery;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.Ids;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Caller;
import dev.ramet.proto.host.Denial;
import dev.ramet.proto.host.InspectResponse;
import dev.ramet.proto.host.SandboxStatus;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Reads sandboxes. */
@Component
public final class Inventory {
    private final Catalog catalog;
    private final Hosts hosts;
    private final Access access;

    /** Each label is {@code key=value}. */
    public record Filter(
            List<String> labels,
            @Nullable String state,
            @Nullable String parentId) {}

    public record Page(
            List<SandboxInfo> sandboxes, @Nullable String nextCursor) {}

    Inventory(Catalog catalog, Hosts hosts, Access access) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.access = access;
    }

    public SandboxInfo get(Caller caller, String idOrName) {
        Sandbox sandbox = access.resolve(caller, idOrName);
        String token = access.tokensShownTo(caller).apply(sandbox.sandboxId());
        InspectResponse inspected = sandbox.state() == Sandbox.State.RUNNING
                        && !hosts.isSilent(sandbox.spec().hostId())
                ? inspect(sandbox)
                : null;
        if (inspected == null) {
            return new SandboxInfo(sandbox, token, null);
        }
        if (inspected.getStatus().getState() == SandboxStatus.State.FAILED) {
            // Ahead of the reconciler: whoever has just been told "failed" must not read "running".
            catalog.sandboxes().markFailed(sandbox.vmId(), inspected.getStatus().getReason());
            return new SandboxInfo(access.resolve(caller, sandbox.sandboxId()), token, null);
        }
        return new SandboxInfo(
                sandbox,
                token,
                new SandboxInfo.Inspection(
                        inspected.getSharedMemoryBytes(),
                        inspected.getPrivateMemoryBytes(),
                        inspected.getAbsentBytes(),
                        inspected.getPageFaults(),
                        inspected.getVmmReason()));
    }

    public Page list(Caller caller, Filter filter, int limit, @Nullable String cursor) {
        caller.requireApiKey();
        List<Sandbox> found = catalog.sandboxes()
                .list(new SandboxQuery(
                        caller.tenantId(),
                        parseLabels(filter.labels()),
                        filter.state() == null ? null : parseState(filter.state()),
                        checkedSandboxId("parent_id", filter.parentId()),
                        Cursors.parse(cursor, Ids::isSandbox),
                        Cursors.rowsToRead(limit)));
        List<Sandbox> page = found.subList(0, Math.min(limit, found.size()));
        return new Page(
                SandboxInfo.of(page, access.tokensShownTo(caller)),
                found.size() > limit
                        ? Cursors.after(new Position(
                                page.getLast().createdAt().toEpochMilli(),
                                page.getLast().sandboxId()))
                        : null);
    }

    /** The host keeps them with the VM, so a sandbox without one has none. */
    public List<Denial> denials(Caller caller, String idOrName) {
        caller.requireApiKey();
        Sandbox sandbox = access.resolve(caller, idOrName).requireAliveOrFailed();
        if (!sandbox.runsIn(sandbox.vmId())) {
            return List.of();
        }
        try {
            return hosts.byId(sandbox.spec().hostId()).listDenials(sandbox.vmId());
        } catch (ProblemException refusal) {
            return switch (refusal.code()) {
                // Its VM has just gone, or never had a network.
                case SANDBOX_NOT_FOUND, SANDBOX_FAILED, SANDBOX_PAUSED, SNAPSHOT_UNUSABLE -> List.of();
                default -> throw refusal;
            };
        }
    }

    static @Nullable String checkedSandboxId(String field, @Nullable String given) {
        if (given != null && !Ids.isSandbox(given)) {
            throw ProblemException.invalid(field, "must be a sandbox id, not " + ProblemException.quote(given));
        }
        return given;
    }

    /** Null if the host has no answer, which leaves the catalog's. */
    private @Nullable InspectResponse inspect(Sandbox sandbox) {
        try {
            return hosts.byId(sandbox.spec().hostId()).inspect(sandbox.vmId());
        } catch (ProblemException _) {
            return null;
        }
    }

    /** Reads a listing's label filters, each {@code key=value}. */
    public static List<Map.Entry<String, String>> parseLabels(List<String> labels) {
        if (labels.size() > Limits.MAX_LABELS) {
            throw ProblemException.invalid("label", "may be given at most %d times".formatted(Limits.MAX_LABELS));
        }
        return labels.stream().map(Inventory::parseLabel).toList();
    }

    private static Map.Entry<String, String> parseLabel(String label) {
        int equals = label.indexOf('=');
        if (equals < 1 || label.indexOf('\0') >= 0) {
            throw ProblemException.invalid(
                    "label", "must be key=value, without NUL, not " + ProblemException.quote(label));
        }
        return Map.entry(label.substring(0, equals), label.substring(equals + 1));
    }

    private static Sandbox.State parseState(String state) {
        List<String> names = Arrays.stream(Sandbox.State.values())
                .map(Sandbox.State::wireName)
                .toList();
        if (!names.contains(state)) {
            throw ProblemException.invalid(
                    "state", "must be one of %s, not %s".formatted(names, ProblemException.quote(state)));
        }
        return Sandbox.State.valueOf(state.toUpperCase(Locale.ROOT));
    }
}
