package dev.ramet.hostd.command;

import dev.ramet.hostd.setting.Setting;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The operator's settings for a host among many. */
final class ClusterOptions {
    @Option(
            names = "--leased",
            description = "Join a cluster: run guests only while api renews a lease. Needs --bucket.")
    private boolean leased;

    @Option(
            names = "--max-sandboxes",
            paramLabel = "COUNT",
            description = "The most to run at once. Default: what memory holds.")
    private @Nullable String maxSandboxes;

    boolean isLeased() {
        return leased;
    }

    int maxSandboxes() throws IOException {
        return new Setting(maxSandboxes, "RAMET_MAX_SANDBOXES").number(Integer.MAX_VALUE, Integer.MAX_VALUE);
    }
}
