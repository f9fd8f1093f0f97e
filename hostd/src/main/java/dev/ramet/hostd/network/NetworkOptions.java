package dev.ramet.hostd.network;

import dev.ramet.hostd.setting.Setting;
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
        return new Setting(network, "RAMET_NETWORK").isOn();
    }

    String openRanges() {
        return new Setting(openRanges, "RAMET_OPEN_RANGES").text();
    }

    String dnsServers() {
        return new Setting(dnsServers, "RAMET_DNS_SERVERS").text();
    }

    String upstreamProxy() {
        return new Setting(upstreamProxy, "RAMET_UPSTREAM_PROXY").text();
    }

    String extraCaFile() {
        return new Setting(extraCaFile, "RAMET_EXTRA_CA").text();
    }

    int poolSize() throws IOException {
        return new Setting(poolSize, "RAMET_NETWORK_POOL").number(DEFAULT_POOL_SIZE, MAX_POOL_SIZE);
    }

    /** Zero for no cap. */
    int sandboxMbit() throws IOException {
        return new Setting(sandboxMbit, "RAMET_SANDBOX_MBIT").number(0, MAX_MBIT);
    }
}
