package dev.ramet.api.sandboxes;

import dev.ramet.activities.admission.SnapshotProposals;
import dev.ramet.api.access.Caller;
import dev.ramet.workflows.snapshot.DeleteSnapshot;
import dev.ramet.workflows.snapshot.PauseSandbox;
import dev.ramet.workflows.snapshot.RestoreSnapshot;
import dev.ramet.workflows.snapshot.ResumeSandbox;
import dev.ramet.workflows.snapshot.RollbackSandbox;
import dev.ramet.workflows.snapshot.SnapshotSandbox;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Stores sandboxes and brings them back, each time through a workflow. Every call waits at most the given seconds. */
@Component
public final class Snapshotting {
    private final SnapshotProposals proposals;
    private final OperationRunner runner;
    private final NetworkInputs networkInputs;

    /** How a sandbox's next VM is to start. Null leaves a default to admission. */
    public record Start(
            @Nullable Double capacityTimeout, @Nullable Boolean diskOnly) {}

    Snapshotting(SnapshotProposals proposals, OperationRunner runner, NetworkInputs networkInputs) {
        this.proposals = proposals;
        this.runner = runner;
        this.networkInputs = networkInputs;
    }

    public Progress snapshot(Caller caller, String key, String idOrName, @Nullable String name, double waitSeconds) {
        caller.requireApiKey();
        var request = new SnapshotSandbox.Request(caller.tenantId(), key, idOrName, name, Map.of());
        return runner.run(caller, proposals.propose(request, key), SnapshotSandbox.TYPE, request, waitSeconds);
    }

    public Progress restore(
            Caller caller,
            String key,
            String snapshotId,
            @Nullable Integer count,
            @Nullable Boolean diskOnly,
            Lifecycle.Options options,
            double waitSeconds) {
        caller.requireApiKey();
        return networkInputs.admit(caller.tenantId(), key, options.network(), network -> {
            var request = new RestoreSnapshot.Request(
                    caller.tenantId(),
                    key,
                    snapshotId,
                    count,
                    options.name(),
                    options.env(),
                    options.labels(),
                    options.capacityTimeout(),
                    options.idleTimeout(),
                    options.maxLifetime(),
                    options.autoResume(),
                    diskOnly,
                    network.egress(),
                    network.secrets(),
                    network.apiAccess(),
                    Map.of());
            return runner.run(caller, proposals.propose(request, key), RestoreSnapshot.TYPE, request, waitSeconds);
        });
    }

    public Progress pause(Caller caller, String key, String idOrName, double waitSeconds) {
        caller.requireApiKey();
        var request = new PauseSandbox.Request(caller.tenantId(), key, idOrName, null, Map.of());
        return runner.run(caller, proposals.propose(request, key), PauseSandbox.TYPE, request, waitSeconds);
    }

    public Progress resume(Caller caller, String key, String idOrName, Start start, double waitSeconds) {
        caller.requireApiKey();
        var request = new ResumeSandbox.Request(
                caller.tenantId(), key, idOrName, start.capacityTimeout(), start.diskOnly(), Map.of());
        return runner.run(caller, proposals.propose(request, key), ResumeSandbox.TYPE, request, waitSeconds);
    }

    public Progress rollback(
            Caller caller, String key, String idOrName, @Nullable String snapshotId, Start start, double waitSeconds) {
        caller.requireApiKey();
        var request = new RollbackSandbox.Request(
                caller.tenantId(), key, idOrName, snapshotId, start.capacityTimeout(), start.diskOnly(), Map.of());
        return runner.run(caller, proposals.propose(request, key), RollbackSandbox.TYPE, request, waitSeconds);
    }

    public Progress delete(Caller caller, String key, String snapshotId, double waitSeconds) {
        caller.requireApiKey();
        var request = new DeleteSnapshot.Request(caller.tenantId(), key, snapshotId, Map.of());
        return runner.run(caller, proposals.propose(request, key), DeleteSnapshot.TYPE, request, waitSeconds);
    }
}
