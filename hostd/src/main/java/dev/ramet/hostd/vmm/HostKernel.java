package dev.ramet.hostd.vmm;

import java.io.IOException;
import java.lang.module.ModuleDescriptor.Version;

/** The Linux that this host runs. */
public final class HostKernel {
    private HostKernel() {}

    public static String release() {
        return System.getProperty("os.version");
    }

    public static void requireAtLeast(String oldest) throws IOException {
        if (Version.parse(release().replaceAll("[^\\d.].*", "")).compareTo(Version.parse(oldest)) < 0) {
            throw new IOException("Linux " + release() + " is older than " + oldest);
        }
    }
}
