package dev.ramet.hostd.vmm;

/**
 * What saved device state depends on.
 *
 * @param hardware the accelerator and the revision of Ramet's virtual hardware
 */
public record VmmIdentity(String name, String version, String hardware, String cpu) {}
