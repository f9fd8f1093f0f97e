package dev.ramet.api.http;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.audit.Actor;
import dev.ramet.activities.audit.Audit;
import dev.ramet.activities.audit.AuditEvent;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerResponseContext;
import jakarta.ws.rs.container.ContainerResponseFilter;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Audits each mutation, and each call that a good credential did not allow, as it is answered. */
@Component
public final class Auditing implements ContainerResponseFilter {
    private static final Logger LOG = LoggerFactory.getLogger(Auditing.class);
    private static final Set<String> READS = Set.of("GET", "HEAD", "OPTIONS");

    /** A terminal that was opened, and a refusal. */
    private static final Set<Integer> AUDITED_READS = Set.of(101, 403);

    private final Audit audit;
    private final Catalog catalog;

    private record Attempt(
            @Nullable String tenantId,
            Actor actor,
            @Nullable String target) {}

    Auditing(Audit audit, Catalog catalog) {
        this.audit = audit;
        this.catalog = catalog;
    }

    static AuditEvent.Origin originOf(ContainerRequestContext request) {
        return new AuditEvent.Origin(Routes.nameOf(request), (String) request.getProperty(RequestIds.HEADER), (String)
                request.getProperty(ProblemValve.CLIENT_ADDRESS));
    }

    void begin(ContainerRequestContext request, @Nullable String tenantId, Actor actor) {
        request.setProperty(Attempt.class.getName(), new Attempt(tenantId, actor, targetOf(request, tenantId)));
    }

    @Override
    public void filter(ContainerRequestContext request, ContainerResponseContext response) {
        if (!(request.getProperty(Attempt.class.getName()) instanceof Attempt attempt)
                || (READS.contains(request.getMethod()) && !AUDITED_READS.contains(response.getStatus()))) {
            return;
        }
        JsonNode created = response.getStatus() == 201 || response.getStatus() == 202
                ? StrictJson.MAPPER.valueToTree(response.getEntity())
                : StrictJson.MAPPER.missingNode();
        String tenantId = attempt.tenantId() == null
                ? created.path(Authentication.TENANT_PARAMETER).textValue()
                : attempt.tenantId();
        record(request, new Attempt(tenantId, attempt.actor(), attempt.target()), idsOf(created), outcomeOf(response));
    }

    /** For a call whose path and status do not tell what it did. Its response then adds no event. */
    public void end(ContainerRequestContext request, @Nullable String target, List<String> createdIds, String outcome) {
        if (request.getProperty(Attempt.class.getName()) instanceof Attempt attempt) {
            record(request, new Attempt(attempt.tenantId(), attempt.actor(), target), createdIds, outcome);
        }
        skip(request);
    }

    /** For a POST that only reads. */
    public void skip(ContainerRequestContext request) {
        request.removeProperty(Attempt.class.getName());
    }

    /** A sandbox's name is replaced by its id, since another may take the name later. */
    public String sandboxTarget(String tenantId, String idOrName) {
        return Ids.isSandbox(idOrName)
                ? idOrName
                : catalog.sandboxes()
                        .findLive(tenantId, idOrName)
                        .map(named -> named.sandboxId())
                        .orElse(idOrName);
    }

    private void record(ContainerRequestContext request, Attempt attempt, List<String> createdIds, String outcome) {
        audit.record(new AuditEvent(
                attempt.tenantId(), attempt.actor(), originOf(request), attempt.target(), createdIds, outcome));
        if (attempt.actor().equals(Actor.OPERATOR)) {
            storeNow();
        }
    }

    /** The operator's acts are few, and worth the wait. */
    private void storeNow() {
        try {
            audit.flush();
        } catch (ProblemException fullDisk) {
            LOG.warn("An audit event waits in memory: {}", fullDisk.getMessage());
        }
    }

    /** The path's parameters. */
    private @Nullable String targetOf(ContainerRequestContext request, @Nullable String tenantId) {
        List<String> parts = new ArrayList<>();
        for (String segment : Routes.templateOf(request).split("[{}]", -1)) {
            String value = request.getUriInfo().getPathParameters().getFirst(segment);
            if (value != null && !segment.equals(Authentication.TENANT_PARAMETER)) {
                parts.add(value);
            }
        }
        if (tenantId != null
                && !READS.contains(request.getMethod())
                && Routes.templateOf(request).startsWith("/v1/sandboxes/{id}")) {
            parts.set(0, sandboxTarget(tenantId, parts.getFirst()));
        }
        return parts.isEmpty() ? null : String.join("/", parts);
    }

    /** A document's first field is its id, unless it is a list of new sandboxes. */
    private static List<String> idsOf(JsonNode document) {
        return document.propertyStream()
                .limit(1)
                .flatMap(field -> field.getKey().endsWith("_id")
                        ? Stream.of(field.getValue().asText())
                        : field.getValue().findValuesAsText("sandbox_id").stream())
                .toList();
    }

    private static String outcomeOf(ContainerResponseContext response) {
        if (response.getEntity() instanceof ProblemDocument problem) {
            return problem.code();
        }
        return response.getStatus() == 202 ? AuditEvent.ACCEPTED : AuditEvent.OK;
    }
}
