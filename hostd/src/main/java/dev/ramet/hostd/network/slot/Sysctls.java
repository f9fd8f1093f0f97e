package dev.ramet.hostd.network.slot;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** The settings of the calling thread's network namespace. */
final class Sysctls {
    private static final Path ROOT = Path.of("/proc/sys/net");

    private Sysctls() {}

    static boolean kernelHasIpv6() {
        return Files.exists(ROOT.resolve("ipv6"));
    }

    static boolean hasLink(String name) {
        return Files.exists(ROOT.resolve("ipv4/conf").resolve(name));
    }

    static boolean isOn(String name) throws IOException {
        return !Files.readAllLines(ROOT.resolve(name)).getFirst().strip().equals("0");
    }

    static void write(String name, String value) throws IOException {
        Files.writeString(ROOT.resolve(name), value);
    }

    /** For a namespace that forwards, checks sources, refuses without delay, and says nothing unasked. */
    static Map<String, String> ofRouter() {
        Map<String, String> settings = new LinkedHashMap<>();
        settings.put("ipv4/ip_forward", "1");
        settings.put("ipv4/conf/all/rp_filter", "1");
        settings.put("ipv4/conf/default/rp_filter", "1");
        settings.put("ipv4/conf/all/accept_source_route", "0");
        settings.put("ipv4/icmp_ratemask", "0");
        if (kernelHasIpv6()) {
            settings.put("ipv6/conf/default/disable_ipv6", "0");
            settings.put("ipv6/conf/default/addr_gen_mode", "1");
            settings.put("ipv6/conf/all/forwarding", "1");
            settings.put("ipv6/icmp/ratelimit", "0");
        }
        return settings;
    }
}
