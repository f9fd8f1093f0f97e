package dev.ramet.hostd.vmm;

/**
 * What saved a VM's device state. {@link Compatibility} says which differences matter.
 *
 * @param hardware the accelerator and the revision of Ramet's virtual hardware
 */
public record VmmIdentity(String name, String version, String hardware, String cpu) {
    public static final String EMULATED = "emulated-";

    public boolean emulated() {
        return hardware.startsWith(EMULATED);
    }

    @Override
    public String toString() {
        return "%s %s (%s)%s".formatted(name, version, hardware, emulated() ? "" : " on " + cpu);
    }
}
