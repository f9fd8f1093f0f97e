package dev.ramet.api.sandboxes;

import dev.ramet.activities.admission.Admission;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Operations;
import dev.ramet.activities.lifecycle.NetworkEnforcer;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Caller;
import dev.ramet.api.access.Scope;
import dev.ramet.workflows.sandbox.CreateSandbox;
import dev.ramet.workflows.sandbox.DestroySandbox;
import dev.ramet.workflows.sandbox.ForkSandbox;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Creates, forks, updates and destroys sandboxes. A call that runs a workflow waits at most the given seconds. */
@Component
public final class Lifecycle {
    private static final String NO_WORKFLOW = "";

    private final Catalog catalog;
    private final Access access;
    private final Admission admission;
    private final OperationRunner runner;
    private final NetworkInputs networkInputs;
    private final NetworkEnforcer networks;

    /** What create, fork and restore all take. Null leaves a default to admission. */
    public record Options(
            @Nullable String name,
            @Nullable Map<String, String> env,
            @Nullable Map<String, String> labels,
            @Nullable Double capacityTimeout,
            @Nullable Double idleTimeout,
            @Nullable Double maxLifetime,
            @Nullable Boolean autoResume,
            NetworkFields network) {}

    public record Shape(
            @Nullable String template,
            @Nullable Integer vcpus,
            @Nullable Integer memoryMib,
            @Nullable Integer diskMib) {}

    Lifecycle(
            Catalog catalog,
            Access access,
            Admission admission,
            OperationRunner runner,
            NetworkInputs networkInputs,
            NetworkEnforcer networks) {
        this.catalog = catalog;
        this.access = access;
        this.admission = admission;
        this.runner = runner;
        this.networkInputs = networkInputs;
        this.networks = networks;
    }

    public Progress create(Caller caller, String key, Shape shape, Options options, double waitSeconds) {
        caller.requireApiKey();
        return networkInputs.admit(caller.tenantId(), key, options.network(), network -> {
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
                    options.idleTimeout(),
                    options.maxLifetime(),
                    options.autoResume(),
                    network.egress(),
                    network.secrets(),
                    network.apiAccess(),
                    Map.of());
            return runner.run(caller, admission.propose(request, key), CreateSandbox.TYPE, request, waitSeconds);
        });
    }

    public Progress fork(
            Caller caller, String key, String idOrName, @Nullable Integer count, Options options, double waitSeconds) {
        boolean selfRequested = caller.sandboxId() != null;
        String parent = selfRequested ? access.resolve(caller, idOrName).sandboxId() : idOrName;
        if (options.env() != null && !options.env().isEmpty()) {
            // A variable such as BASH_ENV runs a command.
            caller.require(Scope.EXEC);
        }
        // Ahead of admission, so that a guest cannot have values stored.
        Admission.refuseToToken("secrets", selfRequested && options.network().secrets() != null);
        return networkInputs.admit(caller.tenantId(), key, options.network(), network -> {
            var request = new ForkSandbox.Request(
                    caller.tenantId(),
                    key,
                    parent,
                    count,
                    options.name(),
                    options.env(),
                    options.labels(),
                    options.capacityTimeout(),
                    options.idleTimeout(),
                    options.maxLifetime(),
                    options.autoResume(),
                    selfRequested,
                    network.egress(),
                    network.secrets(),
                    network.apiAccess(),
                    Map.of());
            return runner.run(caller, admission.propose(request, key), ForkSandbox.TYPE, request, waitSeconds);
        });
    }

    public Progress destroy(Caller caller, String key, String idOrName, double waitSeconds) {
        caller.requireApiKey();
        var request = new DestroySandbox.Request(caller.tenantId(), key, idOrName, Map.of());
        return runner.run(caller, admission.propose(request, key), DestroySandbox.TYPE, request, waitSeconds);
    }

    /** Null leaves a setting as it is. Returns once a change to the network is in force, also for a repeat. */
    public SandboxInfo update(
            Caller caller,
            String key,
            String idOrName,
            @Nullable Map<String, String> labels,
            @Nullable Double idleTimeout,
            NetworkFields fields) {
        caller.requireApiKey();
        Operation operation = networkInputs.admit(
                caller.tenantId(),
                key,
                fields,
                network -> admission.admit(
                        admission.proposeUpdate(caller.tenantId(), key, idOrName, labels, idleTimeout, network),
                        NO_WORKFLOW));
        if (fields.egress() != null || fields.secrets() != null || fields.apiAccess() != null) {
            networks.awaitInForce(operation.sandboxIds().getFirst());
        }
        return Progress.of(operation, catalog, access.tokensShownTo(caller))
                .sandboxes()
                .getFirst();
    }

    public Progress follow(Caller caller, String operationId, double waitSeconds) {
        Duration patience = OperationRunner.patience(waitSeconds);
        Operation operation = catalog.operations().get(caller.tenantId(), operationId);
        if (operation.ticket().ownerId() != null
                || (caller.sandboxId() != null
                        && !caller.sandboxId().equals(operation.ticket().requesterId()))) {
            throw Operations.unknown(operationId);
        }
        return Progress.of(runner.follow(operation, patience), catalog, access.tokensShownTo(caller));
    }
}
