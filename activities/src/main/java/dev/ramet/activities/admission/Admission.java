package dev.ramet.activities.admission;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Plan;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.catalog.Ticket;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.proto.host.HostDescription;
import dev.ramet.proto.host.Size;
import dev.ramet.proto.host.Template;
import dev.ramet.workflows.sandbox.CreateSandbox;
import dev.ramet.workflows.sandbox.DestroySandbox;
import dev.ramet.workflows.sandbox.ForkSandbox;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Every default and check of create, fork and destroy. A workflow's first activity admits through it, and REST asks it
 * beforehand, to spare a hopeless request its workflow.
 */
public final class Admission {
    private static final int MAX_REFERENCE_BYTES = 255;
    private static final Duration MAX_CAPACITY_TIMEOUT = Duration.ofHours(1);

    private final Catalog catalog;
    private final Hosts hosts;

    public Admission(Catalog catalog, Hosts hosts) {
        this.catalog = catalog;
        this.hosts = hosts;
    }

    public Proposal propose(CreateSandbox.Request request, String defaultKey) {
        refuseUnknown(request.unknownFields());
        String tenantId = tenant(request.tenantId());
        String template =
                Limits.requiredText("template", requireNonNullElse(request.template(), "base"), MAX_REFERENCE_BYTES);
        Size size = Size.newBuilder()
                .setVcpus(Limits.between("vcpus", requireNonNullElse(request.vcpus(), 1), 1, 32))
                .setMemoryMib(Limits.between("memory_mib", requireNonNullElse(request.memoryMib(), 512), 128, 65_536))
                .setDiskMib(Limits.between("disk_mib", requireNonNullElse(request.diskMib(), 4096), 1, 262_144))
                .build();
        Options options = Options.of(request.name(), request.env(), request.labels(), request.capacityTimeout());
        String digest = options.digestWith(template, size.getVcpus(), size.getMemoryMib(), size.getDiskMib());
        Ticket ticket = new Ticket(
                tenantId, Operation.Kind.CREATE, keyDigest(request.idempotencyKey(), defaultKey, null), digest, null);
        return new Proposal(ticket, options.capacityTimeout(), () -> planCreate(tenantId, template, size, options));
    }

    public Proposal propose(ForkSandbox.Request request, String defaultKey) {
        refuseUnknown(request.unknownFields());
        String tenantId = tenant(request.tenantId());
        String parent = Limits.requiredText("sandbox", request.sandbox(), MAX_REFERENCE_BYTES);
        int count = Limits.between("count", requireNonNullElse(request.count(), 1), 1, 1000);
        Options options = Options.of(request.name(), request.env(), request.labels(), request.capacityTimeout());
        String requesterId = Boolean.TRUE.equals(request.selfRequested()) ? parent : null;
        if (requesterId != null) {
            checkSelfRequested(requesterId, options);
        }
        if (options.name() != null && count != 1) {
            throw ProblemException.invalid("name", "is for one sandbox, but count is " + count);
        }
        Ticket ticket = new Ticket(
                tenantId,
                Operation.Kind.FORK,
                keyDigest(request.idempotencyKey(), defaultKey, requesterId),
                options.digestWith(parent, count),
                requesterId);
        return new Proposal(ticket, options.capacityTimeout(), () -> planFork(tenantId, parent, count, options));
    }

    public Proposal propose(DestroySandbox.Request request, String defaultKey) {
        refuseUnknown(request.unknownFields());
        String tenantId = tenant(request.tenantId());
        String sandbox = Limits.requiredText("sandbox", request.sandbox(), MAX_REFERENCE_BYTES);
        Ticket ticket = new Ticket(
                tenantId,
                Operation.Kind.DESTROY,
                keyDigest(request.idempotencyKey(), defaultKey, null),
                Ids.digest(sandbox),
                null);
        return new Proposal(
                ticket,
                Duration.ZERO,
                () -> new Plan.Destroy(catalog.sandboxes().resolve(tenantId, sandbox)));
    }

    /** Throws whatever {@link #admit} would throw now, but changes nothing. Returns the key's operation, if any. */
    public Optional<Operation> check(Proposal proposal) {
        return replayOr(proposal, _ -> Optional.empty());
    }

    /** Returns the key's operation, which it begins if there is none. */
    public Operation admit(Proposal proposal, String workflowId) {
        return replayOr(proposal, plan -> Optional.of(catalog.operations().begin(proposal.ticket(), plan, workflowId)))
                .orElseThrow();
    }

    /** The key comes first, so that a retry replays whatever has become of the name or the sandbox since. */
    private Optional<Operation> replayOr(Proposal proposal, Function<Plan, Optional<Operation>> onNew) {
        Optional<Operation> earlier = catalog.operations().findByKey(proposal.ticket());
        if (earlier.isPresent()) {
            return earlier;
        }
        try {
            return onNew.apply(proposal.planner().get());
        } catch (ProblemException refusal) {
            // A twin of this request, admitted meanwhile, may be what took the name or destroyed the sandbox.
            return Optional.of(catalog.operations().findByKey(proposal.ticket()).orElseThrow(() -> refusal));
        }
    }

    private Plan planCreate(String tenantId, String templateName, Size size, Options options) {
        catalog.sandboxes().requireFreeName(tenantId, options.name());
        HostDescription host = hosts.place();
        Template template = host.getTemplatesList().stream()
                .filter(offered -> offered.getName().equals(templateName))
                .findFirst()
                .orElseThrow(() -> ProblemException.invalid(
                        "template",
                        "%s is unknown; the templates are %s"
                                .formatted(
                                        ProblemException.quote(templateName),
                                        host.getTemplatesList().stream()
                                                .map(Template::getName)
                                                .toList())));
        if (size.getDiskMib() < template.getMinDiskMib()) {
            throw ProblemException.invalid(
                    "disk_mib",
                    "must be at least %d for template '%s', not %d"
                            .formatted(template.getMinDiskMib(), templateName, size.getDiskMib()));
        }
        return new Plan.Make(
                1,
                new Sandbox.Spec(
                        options.name(), templateName, null, host.getHostId(), host.getVmm(), size, options.labels()),
                options.env());
    }

    private Plan planFork(String tenantId, String parentIdOrName, int count, Options options) {
        Sandbox parent = catalog.sandboxes().resolve(tenantId, parentIdOrName).requireRunning();
        catalog.sandboxes().requireFreeName(tenantId, options.name());
        Sandbox.Spec inherited = parent.spec();
        Map<String, String> labels = Limits.labels(overlay(inherited.labels(), options.labels()));
        Map<String, String> env = Limits.env(overlay(catalog.sandboxes().envOf(parent), options.env()));
        Limits.copies(count, env, labels);
        return new Plan.Make(
                count,
                new Sandbox.Spec(
                        options.name(),
                        inherited.template(),
                        parent.sandboxId(),
                        inherited.hostId(),
                        inherited.vmm(),
                        inherited.size(),
                        labels),
                env);
    }

    private static void refuseUnknown(Map<String, Object> fields) {
        if (!fields.isEmpty()) {
            throw ProblemException.invalid(
                    ProblemException.abridge(Collections.min(fields.keySet()), MAX_REFERENCE_BYTES), "unknown field");
        }
    }

    /** The owner finds sandboxes by name and by label, so a sandbox must not choose either. */
    private static void checkSelfRequested(String parent, Options options) {
        if (!Ids.isSandbox(parent)) {
            throw ProblemException.invalid("sandbox", "must be an id when self_requested is true");
        }
        if (options.name() != null || !options.labels().isEmpty()) {
            throw ProblemException.invalid(
                    options.name() != null ? "name" : "labels", "cannot be set with a sandbox token; use an API key");
        }
    }

    private String tenant(@Nullable String given) {
        String tenantId =
                Limits.requiredText("tenant_id", requireNonNullElse(given, Tenants.DEFAULT), MAX_REFERENCE_BYTES);
        if (!catalog.tenants().exists(tenantId)) {
            throw ProblemException.invalid("tenant_id", "there is no tenant " + ProblemException.quote(tenantId));
        }
        return tenantId;
    }

    /** A sandbox's keys are its own: it can neither replay its tenant's requests nor use up their keys. */
    private static String keyDigest(@Nullable String key, String defaultKey, @Nullable String requesterId) {
        return Ids.digest(
                requireNonNullElse(requesterId, ""),
                key == null ? defaultKey : Limits.idempotencyKey("idempotency_key", key));
    }

    private static Map<String, String> overlay(Map<String, String> inherited, Map<String, String> given) {
        Map<String, String> merged = new TreeMap<>(inherited);
        merged.putAll(given);
        return merged;
    }

    /** What create and fork both take. */
    private record Options(
            @Nullable String name, Map<String, String> env, Map<String, String> labels, Duration capacityTimeout) {
        static Options of(
                @Nullable String name,
                @Nullable Map<String, String> env,
                @Nullable Map<String, String> labels,
                @Nullable Double capacityTimeout) {
            return new Options(
                    Limits.name(name),
                    Limits.env(env),
                    Limits.labels(labels),
                    Limits.seconds(
                            "capacity_timeout", requireNonNullElse(capacityTimeout, 60.0), MAX_CAPACITY_TIMEOUT));
        }

        /** Stored for days: a new option may join the digest only when it is given. */
        String digestWith(Object... fields) {
            return Ids.digest(StrictJson.write(
                    List.of(requireNonNullElse(name, ""), env, labels, capacityTimeout.toMillis(), fields)));
        }
    }
}
