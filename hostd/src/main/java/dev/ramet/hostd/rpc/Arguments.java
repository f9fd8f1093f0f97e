package dev.ramet.hostd.rpc;

import dev.ramet.hostd.capture.CaptureRecord;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.machine.GuestSetup;
import dev.ramet.hostd.network.rules.NetworkPolicy;
import dev.ramet.hostd.template.Templates;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.Size;
import java.util.regex.Pattern;

/** Checks what a caller sends before it becomes a path or a command line. */
final class Arguments {
    private static final Pattern ID = Pattern.compile("[a-z0-9]{1,48}");
    private static final Pattern TENANT = Pattern.compile("[a-z0-9_-]{1,64}");

    private Arguments() {}

    static String id(String field, String value) {
        if (!ID.matcher(value).matches()) {
            throw invalid(field + " must match " + ID);
        }
        return value;
    }

    /** An id that the caller chose, as opposed to a template's. */
    static String ownId(String field, String value) {
        if (Templates.isTemplateId(id(field, value))) {
            throw invalid(field + " " + value + " is reserved for a template");
        }
        return value;
    }

    /** Checks the parts of a restore that do not depend on its source. */
    static void check(RestoreRequest request) {
        ownId("sandbox_id", request.getSandboxId());
        if (request.getCaptureId().isEmpty() == request.getSnapshotId().isEmpty()) {
            throw invalid("exactly one of capture_id and snapshot_id must be set");
        }
        if (request.getDiskOnly() && request.getSnapshotId().isEmpty()) {
            throw invalid("disk_only needs a snapshot_id");
        }
        // It becomes the scope of the sandbox's chunks.
        if (!TENANT.matcher(request.getTenantId()).matches()
                || request.getTenantId().equals(CaptureRecord.SYSTEM_TENANT)) {
            throw invalid("tenant_id must match " + TENANT + ", and not be " + CaptureRecord.SYSTEM_TENANT);
        }
    }

    static GuestSetup setup(RestoreRequest request) {
        String guestId = request.getGuestId().isEmpty() ? request.getSandboxId() : id("guest_id", request.getGuestId());
        return new GuestSetup(guestId, request.getEnvMap(), NetworkPolicy.of(request.getNetwork()));
    }

    static MachineSize size(Size size) {
        return new MachineSize(
                within("vcpus", size.getVcpus(), 1, 32),
                within("memory_mib", size.getMemoryMib(), 128, 65_536),
                within("disk_mib", size.getDiskMib(), 1, 262_144));
    }

    private static int within(String field, int value, int least, int most) {
        if (value < least || value > most) {
            throw invalid("%s must be from %d to %d, not %d".formatted(field, least, most, value));
        }
        return value;
    }

    private static HostException invalid(String message) {
        return new HostException(HostException.Kind.INVALID, message);
    }
}
