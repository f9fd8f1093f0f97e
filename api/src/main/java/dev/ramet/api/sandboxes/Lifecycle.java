package dev.ramet.api.sandboxes;

import dev.ramet.activities.admission.Admission;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Operations;
import dev.ramet.activities.identity.SigningKey;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Caller;
import dev.ramet.workflows.sandbox.CreateSandbox;
import dev.ramet.workflows.sandbox.DestroySandbox;
import dev.ramet.workflows.sandbox.ForkSandbox;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Creates, forks and destroys sandboxes, each through its workflow. Every call waits at most the given seconds. */
@Component
public final class Lifecycle {
    private static final Duration MAX_WAIT = Duration.ofMinutes(5);

    private final Catalog catalog;
    private final Access access;
    private final Admission admission;
    private final OperationRunner runner;

    /** {@code sandboxes} is empty until the operation has succeeded. */
    public record Progress(Operation operation, List<SandboxInfo> sandboxes) {}

    /** What create and fork both take. Null leaves a default to admission. */
    public record Options(
            @Nullable String name,
            @Nullable Map<String, String> env,
            @Nullable Map<String, String> labels,
            @Nullable Double capacityTimeout) {}

    public record Shape(
            @Nullable String template,
            @Nullable Integer vcpus,
            @Nullable Integer memoryMib,
            @Nullable Integer diskMib) {}

    Lifecycle(Catalog catalog, Access access, Admission admission, OperationRunner runner) {
        this.catalog = catalog;
        this.access = access;
        this.admission = admission;
        this.runner = runner;
    }

    public Progress create(Caller caller, String key, Shape shape, Options options, double waitSeconds) {
        caller.requireApiKey();
        var request = new CreateSandbox.Request(
                caller.tenantId(),
                key,
                shape.template(),
                shape.vcpus(),
                shape.memoryMib(),
                shape.diskMib(),
                options.name(),
                options.env(),
                options.labels(),
                options.capacityTimeout(),
                Map.of());
        return progressOf(
                runner.run(admission.propose(request, key), CreateSandbox.TYPE, request, patience(waitSeconds)));
    }

    public Progress fork(
            Caller caller, String key, String idOrName, @Nullable Integer count, Options options, double waitSeconds) {
        boolean selfRequested = caller.sandboxId() != null;
        String parent = selfRequested ? access.resolve(caller, idOrName).sandboxId() : idOrName;
        var request = new ForkSandbox.Request(
                caller.tenantId(),
                key,
                parent,
                count,
                options.name(),
                options.env(),
                options.labels(),
                options.capacityTimeout(),
                selfRequested,
                Map.of());
        return progressOf(
                runner.run(admission.propose(request, key), ForkSandbox.TYPE, request, patience(waitSeconds)));
    }

    public Progress destroy(Caller caller, String key, String idOrName, double waitSeconds) {
        caller.requireApiKey();
        var request = new DestroySandbox.Request(caller.tenantId(), key, idOrName, Map.of());
        return progressOf(
                runner.run(admission.propose(request, key), DestroySandbox.TYPE, request, patience(waitSeconds)));
    }

    public Progress follow(Caller caller, String operationId, double waitSeconds) {
        Duration patience = patience(waitSeconds);
        Operation operation = catalog.operations().get(caller.tenantId(), operationId);
        if (caller.sandboxId() != null
                && !caller.sandboxId().equals(operation.ticket().requesterId())) {
            throw Operations.unknown(operationId);
        }
        return progressOf(runner.follow(operation, patience));
    }

    private Progress progressOf(Operation operation) {
        if (operation.state() != Operation.State.SUCCEEDED) {
            return new Progress(operation, List.of());
        }
        SigningKey key = catalog.tenants().signingKeyOf(operation.ticket().tenantId());
        return new Progress(operation, SandboxInfo.of(catalog.sandboxes().of(operation), key));
    }

    private static Duration patience(double waitSeconds) {
        return Limits.seconds("wait", waitSeconds, MAX_WAIT);
    }
}
