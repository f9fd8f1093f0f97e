package dev.ramet.hostd.capture;

import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.VmmIdentity;

/** Whose a capture is, and what can restore it. */
public record CaptureRecord(String tenantId, VmmIdentity vmm, MachineSize size) {
    /** Owns the built-in templates, which every tenant may restore. */
    public static final String SYSTEM_TENANT = "system";

    public boolean isOpenTo(String otherTenantId) {
        return tenantId.equals(SYSTEM_TENANT) || tenantId.equals(otherTenantId);
    }
}
