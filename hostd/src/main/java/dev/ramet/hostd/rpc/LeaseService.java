package dev.ramet.hostd.rpc;

import static dev.ramet.hostd.rpc.Replies.answer;

import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.lease.Fencing;
import dev.ramet.hostd.lease.Lease;
import dev.ramet.hostd.sandbox.Sandboxes;
import dev.ramet.hostd.snapshot.SharedSnapshots;
import dev.ramet.hostd.vmm.HostCpu;
import dev.ramet.hostd.vmm.VmmIdentity;
import dev.ramet.proto.host.FenceRequest;
import dev.ramet.proto.host.FenceResponse;
import dev.ramet.proto.host.HeartbeatRequest;
import dev.ramet.proto.host.HeartbeatResponse;
import dev.ramet.proto.host.HostLoad;
import dev.ramet.proto.host.HostProfile;
import dev.ramet.proto.host.LeasesGrpc;
import io.grpc.stub.StreamObserver;

/** lease.proto's service. */
public final class LeaseService extends LeasesGrpc.LeasesImplBase {
    private final HostService host;
    private final Lease lease;
    private final Fencing fencing;
    private final Sandboxes sandboxes;
    private final MemoryBudget budget;
    private final SharedSnapshots snapshots;
    private final HeartbeatResponse unchanging;

    public record Equipment(VmmIdentity vmm, HostCpu cpu, String bucket, SharedSnapshots snapshots) {}

    public LeaseService(
            HostService host,
            Lease lease,
            Fencing fencing,
            Sandboxes sandboxes,
            MemoryBudget budget,
            Equipment equipment) {
        this.host = host;
        this.lease = lease;
        this.fencing = fencing;
        this.sandboxes = sandboxes;
        this.budget = budget;
        this.snapshots = equipment.snapshots();
        this.unchanging = HeartbeatResponse.newBuilder()
                .setMachineId(lease.machineId())
                .setNeedsLease(lease.isRequired())
                .setBucket(equipment.bucket())
                .setProfile(profileOf(equipment.vmm(), equipment.cpu()))
                .build();
    }

    @Override
    public void heartbeat(HeartbeatRequest request, StreamObserver<HeartbeatResponse> reply) {
        answer(reply, "take a heartbeat", () -> {
            lease.accept(request.getGrant());
            return unchanging.toBuilder()
                    .setDescription(host.describe())
                    .setNow(lease.now())
                    .setServing(lease.allowsWork())
                    .setLoad(HostLoad.newBuilder()
                            .setMemoryBudgetBytes(budget.totalBytes())
                            .setMemoryFreeBytes(Math.max(0, budget.freeBytes()))
                            .setSandboxCount(sandboxes.occupancy())
                            .setSnapshotsNotUploaded(snapshots.notUploaded().size())
                            .setRoom(sandboxes.room()))
                    .build();
        });
    }

    @Override
    public void fence(FenceRequest request, StreamObserver<FenceResponse> reply) {
        answer(reply, "fence host " + request.getHostId(), () -> {
            fencing.giveUp(request.getHostId());
            return FenceResponse.getDefaultInstance();
        });
    }

    private static HostProfile profileOf(VmmIdentity vmm, HostCpu cpu) {
        HostProfile.Builder profile = HostProfile.newBuilder()
                .setVmm(vmm.name())
                .setVmmVersion(vmm.version())
                .setHardware(vmm.hardware());
        if (!vmm.emulated()) {
            profile.setCpuGeneration(cpu.generation()).addAllCpuFeatures(cpu.guestFeatures());
        }
        return profile.build();
    }
}
