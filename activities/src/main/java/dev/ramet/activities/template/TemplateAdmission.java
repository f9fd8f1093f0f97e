package dev.ramet.activities.template;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.admission.NetworkLimits;
import dev.ramet.activities.admission.Requests;
import dev.ramet.activities.admission.Shape;
import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.activities.template.dockerfile.Dockerfile;
import dev.ramet.activities.template.image.ImageName;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.network.SecretInput;
import dev.ramet.workflows.template.BuildTemplate;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every default and check of a build. REST admits through it, and so does the workflow's first activity. */
public final class TemplateAdmission {
    private static final int MAX_BUILDS_AT_ONCE = 32;
    private static final int MAX_REGISTRIES = 16;
    private static final int MAX_REFERENCE_BYTES = 512;
    private static final Duration MAX_TIMEOUT = Duration.ofDays(1);

    /** It is also a tag, in {@code FROM ramet:NAME}. */
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,127}");

    private final Catalog catalog;
    private final Hosts hosts;
    private final Builds builds;
    private final Artifacts artifacts;

    public TemplateAdmission(Catalog catalog, Hosts hosts, Builds builds, Artifacts artifacts) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.builds = builds;
        this.artifacts = artifacts;
    }

    /** {@code caller} is null if REST is asking, and has yet to start the workflow. */
    public Build admit(BuildTemplate.Request request, @Nullable WorkflowChain caller) {
        String tenantId = new Requests(catalog.tenants()).tenantOf(request.tenantId(), request.unknownFields());
        if (request.buildId() != null) {
            if (!request.equals(BuildTemplate.Request.referringTo(request.tenantId(), request.buildId()))) {
                throw ProblemException.invalid("build_id", "goes with no other field than tenant_id");
            }
            return builds.get(tenantId, request.buildId());
        }
        String keyDigest = Ids.digest(
                request.idempotencyKey() == null
                        ? requireNonNull(caller).workflowId()
                        : Limits.idempotencyKey("idempotency_key", request.idempotencyKey()));
        Definition definition = definition(request);
        String requestDigest = Ids.digest(StrictJson.write(definition));
        Build build = builds.findByKey(tenantId, keyDigest).orElseGet(() -> {
            refuseBuiltIn(definition.name());
            return catalog.database()
                    .write(() -> builds.findByKey(tenantId, keyDigest)
                            .orElseGet(
                                    () -> hold(builds.insert(tenantId, keyDigest, requestDigest, definition, caller))));
        });
        if (!build.requestDigest().equals(requestDigest)) {
            throw new ProblemException(
                    ProblemCode.CONFLICT, "This idempotency key was used for a different request. Use a new key.");
        }
        return build;
    }

    /** Returns the name, if a tenant may give it to a template. */
    public String checkedName(@Nullable String name) {
        refuseBuiltIn(wellFormed(name));
        return requireNonNull(name);
    }

    public static String registry(String given) {
        return read("registry_auth", () -> ImageName.registry(given));
    }

    private void refuseBuiltIn(String name) {
        if (hosts.place().getTemplatesList().stream()
                .anyMatch(builtIn -> builtIn.getName().equals(name))) {
            throw ProblemException.invalid("name", ProblemException.quote(name) + " is a built-in template's");
        }
    }

    /** Keeps what the build will need. A refusal undoes the transaction that has recorded it. */
    private Build hold(Build build) {
        String tenantId = build.tenantId();
        Definition definition = build.definition();
        if (builds.countUnfinished(tenantId) > MAX_BUILDS_AT_ONCE) {
            throw new ProblemException(
                    ProblemCode.QUOTA_EXCEEDED,
                    "A tenant may have %d builds under way. Wait for one to end.".formatted(MAX_BUILDS_AT_ONCE));
        }
        catalog.templates().requireRoom(tenantId, definition.name());
        refer(build, "context_artifact_id", definition.contextArtifactId());
        refer(build, "image_artifact_id", definition.imageArtifactId());
        var _ = catalog.secrets().hold(tenantId, build.buildId(), definition.network());
        catalog.secrets()
                .hold(tenantId, build.buildId(), new NetworkChange(null, definition.registrySecretIds(), null))
                .secrets()
                .forEach((registry, secret) -> {
                    if (!secret.hosts().contains(ImageName.hostOf(registry))) {
                        throw ProblemException.invalid("registry_auth." + registry, "the secret is not for that host");
                    }
                });
        return build;
    }

    private void refer(Build build, String field, @Nullable String artifactId) {
        try {
            artifacts.refer(build.tenantId(), build.buildId(), List.of(new Blob(0, null, artifactId)));
        } catch (ProblemException missing) {
            throw missing.code() == ProblemCode.NOT_FOUND
                    ? ProblemException.invalid(field, missing.problem().detail())
                    : missing;
        }
    }

    private static Definition definition(BuildTemplate.Request request) {
        checkSource(request);
        var _ = Shape.of(null, request.vcpus(), request.memoryMib(), request.diskMib());
        NetworkChange given = NetworkLimits.change(request);
        return new Definition(
                wellFormed(request.name()),
                request.dockerfile(),
                reference("context_artifact_id", request.contextArtifactId()),
                request.image(),
                reference("image_artifact_id", request.imageArtifactId()),
                Limits.variables("build_args", request.buildArgs()),
                request.target(),
                registrySecretIds(requireNonNullElse(request.registryAuth(), Map.of())),
                request.start() == null ? null : Command.argvOf("start", request.start()),
                request.ready() == null ? null : Command.argvOf("ready", request.ready()),
                millis("ready_timeout", requireNonNullElse(request.readyTimeout(), 120.0)),
                request.vcpus(),
                request.memoryMib(),
                request.diskMib(),
                Boolean.TRUE.equals(request.noCache()),
                millis("timeout", requireNonNullElse(request.timeout(), 7200.0)),
                given);
    }

    private static void checkSource(BuildTemplate.Request request) {
        if (Stream.of(request.dockerfile(), request.image(), request.imageArtifactId())
                        .filter(Objects::nonNull)
                        .count()
                != 1) {
            throw ProblemException.invalid("body", "must have exactly one of dockerfile, image and image_artifact_id");
        }
        if (request.dockerfile() != null) {
            var _ = Dockerfile.parse(request.dockerfile()).target(request.target());
        } else if (request.contextArtifactId() != null || request.buildArgs() != null || request.target() != null) {
            throw ProblemException.invalid("dockerfile", "is needed for a context, build_args or target");
        }
        if (request.image() != null) {
            var _ = read("image", () -> ImageName.parse(requireNonNull(request.image())));
        }
    }

    private static Map<String, String> registrySecretIds(Map<String, SecretInput> given) {
        checkRegistryCount(given.size());
        Map<String, String> secretIds = new TreeMap<>();
        given.forEach((registry, secret) -> secretIds.put(
                registry(registry), NetworkLimits.secretId("registry_auth." + registry(registry), secret)));
        return secretIds;
    }

    public static void checkRegistryCount(int count) {
        if (count > MAX_REGISTRIES) {
            throw ProblemException.invalid("registry_auth", "must have at most %d entries".formatted(MAX_REGISTRIES));
        }
    }

    private static String wellFormed(@Nullable String name) {
        if (name == null || !NAME.matcher(name).matches()) {
            throw ProblemException.invalid(
                    "name",
                    "must be 1 to 128 ASCII letters, digits, '.', '_' or '-', and start with a letter or digit");
        }
        return name;
    }

    private static @Nullable String reference(String field, @Nullable String given) {
        return given == null ? null : Limits.requiredText(field, given, MAX_REFERENCE_BYTES);
    }

    private static long millis(String field, double seconds) {
        if (seconds <= 0) {
            throw ProblemException.invalid(field, "must be more than 0 seconds");
        }
        return Limits.seconds(field, seconds, MAX_TIMEOUT).toMillis();
    }

    private static <T> T read(String field, Supplier<T> parser) {
        try {
            return parser.get();
        } catch (IllegalArgumentException mistake) {
            throw ProblemException.invalid(field, requireNonNull(mistake.getMessage()));
        }
    }
}
