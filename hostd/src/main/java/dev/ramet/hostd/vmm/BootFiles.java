package dev.ramet.hostd.vmm;

import java.nio.file.Path;

/** An uncompressed kernel, and the initramfs that holds the guest agent. */
public record BootFiles(Path kernel, Path initramfs) {
    /**
     * What every guest kernel is told. A panic ends the VMM, which is how hostd learns of it. The rest keep a guest
     * from waking, or writing pages, when it has nothing to do: either would cost the host once per fork.
     */
    public static final String KERNEL_ARGUMENTS = "console=ttyS0 quiet panic=-1 init_on_alloc=0"
            + " nowatchdog transparent_hugepage=never rcupdate.rcu_cpu_stall_suppress=1 random.trust_cpu=on";
}
