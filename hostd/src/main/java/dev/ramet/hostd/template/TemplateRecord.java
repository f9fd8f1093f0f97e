package dev.ramet.hostd.template;

import dev.ramet.hostd.capture.CaptureRecord;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.VmmIdentity;

/** Everything that a template's capture depends on. A change to any of it gives another id, and so a new build. */
record TemplateRecord(String fingerprint, VmmIdentity vmm, MachineSize size) {
    static final String ID_PREFIX = "tpl";

    String id() {
        return ID_PREFIX
                + GuestImages.digest("%s %s %s %s %s %d %d %d"
                        .formatted(
                                fingerprint,
                                vmm.name(),
                                vmm.version(),
                                vmm.hardware(),
                                vmm.cpu(),
                                size.vcpus(),
                                size.memoryMib(),
                                size.diskMib()));
    }

    CaptureRecord captureRecord() {
        return new CaptureRecord(CaptureRecord.SYSTEM_TENANT, vmm, size);
    }
}
