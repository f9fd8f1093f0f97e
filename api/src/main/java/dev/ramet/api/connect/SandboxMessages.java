package dev.ramet.api.connect;

import static dev.ramet.api.connect.Fields.duration;
import static dev.ramet.api.connect.Fields.ifSet;
import static dev.ramet.api.connect.Fields.seconds;
import static dev.ramet.api.connect.Fields.setIfGiven;
import static dev.ramet.api.connect.Fields.timestamp;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.api.rest.SandboxDocument;
import dev.ramet.api.rest.SnapshotDocument;
import dev.ramet.api.sandboxes.Inventory;
import dev.ramet.api.sandboxes.Lifecycle;
import dev.ramet.api.sandboxes.NetworkFields;
import dev.ramet.api.sandboxes.NetworkFields.EgressRequest;
import dev.ramet.api.sandboxes.NetworkFields.SecretRequest;
import dev.ramet.api.sandboxes.SandboxInfo;
import dev.ramet.proto.v1.Egress;
import dev.ramet.proto.v1.ListSandboxesRequest;
import dev.ramet.proto.v1.Sandbox;
import dev.ramet.proto.v1.SandboxOptions;
import dev.ramet.proto.v1.SandboxSecret;
import dev.ramet.proto.v1.SandboxState;
import dev.ramet.proto.v1.Secrets;
import dev.ramet.proto.v1.Snapshot;
import dev.ramet.proto.v1.UpdateSandboxRequest;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Between the messages of SandboxService and what the services take and give. */
final class SandboxMessages {
    private static final String STATE_PREFIX = "SANDBOX_STATE_";

    private record Network(
            @Nullable EgressRequest egress,
            @Nullable Map<String, SecretRequest> secrets,
            @Nullable Boolean apiAccess) implements NetworkFields {}

    private SandboxMessages() {}

    static Lifecycle.Options optionsOf(SandboxOptions given) {
        return new Lifecycle.Options(
                ifSet(given.hasName(), given.getName()),
                ifSet(given.getEnvCount() > 0, given.getEnvMap()),
                ifSet(given.getLabelsCount() > 0, given.getLabelsMap()),
                seconds(given.hasCapacityTimeout(), given.getCapacityTimeout()),
                seconds(given.hasIdleTimeout(), given.getIdleTimeout()),
                seconds(given.hasMaxLifetime(), given.getMaxLifetime()),
                ifSet(given.hasAutoResume(), given.getAutoResume()),
                new Network(
                        ifSet(given.hasEgress(), egressOf(given.getEgress())),
                        ifSet(given.hasSecrets(), secretsOf(given.getSecrets())),
                        ifSet(given.hasApiAccess(), given.getApiAccess())));
    }

    static NetworkFields networkOf(UpdateSandboxRequest given) {
        return new Network(
                ifSet(given.hasEgress(), egressOf(given.getEgress())),
                ifSet(given.hasSecrets(), secretsOf(given.getSecrets())),
                ifSet(given.hasApiAccess(), given.getApiAccess()));
    }

    static Inventory.Filter filterOf(ListSandboxesRequest given) {
        if (given.getState() == SandboxState.UNRECOGNIZED) {
            throw ProblemException.invalid("state", "has the unknown value " + given.getStateValue());
        }
        return new Inventory.Filter(
                Limits.labels(given.getLabelsMap()).entrySet().stream()
                        .map(label -> label.getKey() + "=" + label.getValue())
                        .toList(),
                ifSet(
                        given.getState() != SandboxState.SANDBOX_STATE_UNSPECIFIED,
                        given.getState().name().substring(STATE_PREFIX.length()).toLowerCase(Locale.ROOT)),
                ifSet(given.hasParentId(), given.getParentId()));
    }

    static List<Sandbox> sandboxes(List<SandboxInfo> infos) {
        return infos.stream().map(SandboxMessages::sandbox).toList();
    }

    static Sandbox sandbox(SandboxInfo info) {
        SandboxDocument document = SandboxDocument.of(info);
        Sandbox.Builder sandbox = Sandbox.newBuilder()
                .setSandboxId(document.sandboxId())
                .setState(SandboxState.valueOf(STATE_PREFIX + document.state().toUpperCase(Locale.ROOT)))
                .setTemplate(document.template())
                .setHostId(document.hostId())
                .setVmm(document.vmm())
                .setVcpus(document.vcpus())
                .setMemoryMib(document.memoryMib())
                .setDiskMib(document.diskMib())
                .putAllLabels(document.labels())
                .setEgress(Egress.newBuilder()
                        .setOpen(Boolean.TRUE.equals(document.egress().open()))
                        .addAllAllow(requireNonNullElse(document.egress().allow(), List.of())))
                .setApiAccess(document.apiAccess())
                .setToken(document.token())
                .setCreatedAt(timestamp(document.createdAt()));
        document.secrets()
                .forEach((variable, secret) -> sandbox.putSecrets(
                        variable,
                        SandboxSecret.newBuilder()
                                .addAllHosts(secret.hosts())
                                .setPlaceholder(secret.placeholder())
                                .build()));
        setIfGiven(document.name(), sandbox::setName);
        setIfGiven(document.reason(), sandbox::setReason);
        setIfGiven(document.parentId(), sandbox::setParentId);
        setIfGiven(document.snapshotId(), sandbox::setSnapshotId);
        setIfGiven(document.idleTimeout(), seconds -> sandbox.setIdleTimeout(duration(seconds)));
        setIfGiven(document.maxLifetime(), seconds -> sandbox.setMaxLifetime(duration(seconds)));
        setIfGiven(document.autoResume(), sandbox::setAutoResume);
        setIfGiven(document.vmmReason(), sandbox::setVmmReason);
        setIfGiven(document.sharedMemoryBytes(), sandbox::setSharedMemoryBytes);
        setIfGiven(document.privateMemoryBytes(), sandbox::setPrivateMemoryBytes);
        setIfGiven(document.absentMemoryBytes(), sandbox::setAbsentMemoryBytes);
        setIfGiven(document.pageFaults(), sandbox::setPageFaults);
        return sandbox.build();
    }

    static Snapshot snapshot(SnapshotDocument document) {
        Snapshot.Builder snapshot = Snapshot.newBuilder()
                .setSnapshotId(document.snapshotId())
                .setSandboxId(document.sandboxId())
                .setTemplate(document.template())
                .setVcpus(document.vcpus())
                .setMemoryMib(document.memoryMib())
                .setDiskMib(document.diskMib())
                .setAddedBytes(document.addedBytes())
                .setCreatedAt(timestamp(document.createdAt()));
        setIfGiven(document.name(), snapshot::setName);
        return snapshot.build();
    }

    private static EgressRequest egressOf(Egress given) {
        return new EgressRequest(
                ifSet(!given.getOpen() || given.getAllowCount() > 0, given.getAllowList()),
                ifSet(given.getOpen(), true));
    }

    private static Map<String, SecretRequest> secretsOf(Secrets given) {
        Map<String, SecretRequest> secrets = new TreeMap<>();
        given.getValuesMap()
                .forEach((variable, secret) -> secrets.put(
                        variable,
                        new SecretRequest(
                                ifSet(secret.hasValue(), secret.getValue()),
                                ifSet(secret.getHostsCount() > 0, secret.getHostsList()),
                                ifSet(secret.hasSecretId(), secret.getSecretId()))));
        return secrets;
    }
}
