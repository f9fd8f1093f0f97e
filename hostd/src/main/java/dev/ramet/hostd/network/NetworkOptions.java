package dev.ramet.hostd.network;

import com.google.common.primitives.Ints;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The operator's network settings. Each flag defaults to its variable, and an empty one counts as unset. */
public final class NetworkOptions {
    private static final int DEFAULT_POOL_SIZE = 16;
    private static final int MAX_POOL_SIZE = 1024;
    private static final int MAX_MBIT = 100_000;

    @Option(names = "--network", paramLabel = "on|off", description = "Whether guests have a network. Default: on.")
    private @Nullable String network;

    @Option(names = "--open-ranges", paramLabel = "CIDR[:PORT],...", description = "Closed ranges to open.")
    private @Nullable String openRanges;

    @Option(names = "--dns-servers", paramLabel = "ADDRESS[:PORT],...", description = "Default: the host's.")
    private @Nullable String dnsServers;

    @Option(names = "--upstream-proxy", paramLabel = "URL", description = "An HTTP proxy for ports 80 and 443.")
    private @Nullable String upstreamProxy;

    @Option(names = "--extra-ca", paramLabel = "FILE", description = "More authorities for the secrets proxy to trust.")
    private @Nullable String extraCaFile;

    @Option(names = "--network-pool", paramLabel = "COUNT", description = "Slots to make ahead. Default: 16.")
    private @Nullable String poolSize;

    @Option(names = "--sandbox-mbit", paramLabel = "MBIT", description = "Each sandbox's bandwidth. Default: no cap.")
    private @Nullable String sandboxMbit;

    public boolean isOn() throws IOException {
        String value = setting(network, "RAMET_NETWORK");
        return switch (value) {
            case "", "on" -> true;
            case "off" -> false;
            default -> throw new IOException("RAMET_NETWORK must be on or off, not " + value);
        };
    }

    String openRanges() {
        return setting(openRanges, "RAMET_OPEN_RANGES");
    }

    String dnsServers() {
        return setting(dnsServers, "RAMET_DNS_SERVERS");
    }

    String upstreamProxy() {
        return setting(upstreamProxy, "RAMET_UPSTREAM_PROXY");
    }

    String extraCaFile() {
        return setting(extraCaFile, "RAMET_EXTRA_CA");
    }

    int poolSize() throws IOException {
        return number(poolSize, "RAMET_NETWORK_POOL", DEFAULT_POOL_SIZE, MAX_POOL_SIZE);
    }

    /** Zero for no cap. */
    int sandboxMbit() throws IOException {
        return number(sandboxMbit, "RAMET_SANDBOX_MBIT", 0, MAX_MBIT);
    }

    private static int number(@Nullable String flag, String variable, int fallback, int most) throws IOException {
        String text = setting(flag, variable);
        if (text.isEmpty()) {
            return fallback;
        }
        Integer number = Ints.tryParse(text);
        if (number == null || number < 0 || number > most) {
            throw new IOException(variable + " must be a number from 0 to " + most + ", not " + text);
        }
        return number;
    }

    private static String setting(@Nullable String flag, String variable) {
        return flag == null ? System.getenv().getOrDefault(variable, "") : flag;
    }
}
