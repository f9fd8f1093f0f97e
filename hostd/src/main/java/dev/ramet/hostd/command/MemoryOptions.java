package dev.ramet.hostd.command;

import dev.ramet.hostd.setting.Setting;
import dev.ramet.hostd.snapshot.Restores;
import dev.ramet.hostd.vmm.MachineSize;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The operator's settings for what hostd keeps in memory. Each flag defaults to its variable. */
final class MemoryOptions {
    private static final int MAX_POOL_SIZE = 256;
    private static final int DEFAULT_POOL_SIZE = 2;
    private static final int DEFAULT_SPILL_IDLE_SECONDS = 300;
    private static final int DEFAULT_EAGER_LOAD_MIB = 128;

    /** {@code spillIdleTime} is empty for never. */
    record Values(int warmVms, int spareVmms, Optional<Duration> spillIdleTime, Restores.Policy restores) {}

    @Option(names = "--warm-pool", paramLabel = "COUNT", description = "VMs to restore ahead, a template. Default: 2.")
    private @Nullable String warmVms;

    @Option(names = "--spare-vmms", paramLabel = "COUNT", description = "VMMs to start ahead, a size. Default: 2.")
    private @Nullable String spareVmms;

    @Option(
            names = "--spill-idle-seconds",
            description = "When an idle VM's memory goes to disk; 0: never. Default: 300.")
    private @Nullable String spillIdleSeconds;

    @Option(names = "--eager-load-mib", description = "A larger snapshot is loaded as it is touched. Default: 128.")
    private @Nullable String eagerLoadMib;

    @Option(
            names = "--prefetch",
            paramLabel = "on|off",
            description = "Load what restores touched before. Default: on.")
    private @Nullable String prefetch;

    Values read() throws IOException {
        int idleSeconds = new Setting(spillIdleSeconds, "RAMET_SPILL_IDLE_SECONDS")
                .number(DEFAULT_SPILL_IDLE_SECONDS, Integer.MAX_VALUE);
        int eagerMib =
                new Setting(eagerLoadMib, "RAMET_EAGER_LOAD_MIB").number(DEFAULT_EAGER_LOAD_MIB, Integer.MAX_VALUE);
        return new Values(
                new Setting(warmVms, "RAMET_WARM_POOL").number(DEFAULT_POOL_SIZE, MAX_POOL_SIZE),
                new Setting(spareVmms, "RAMET_SPARE_VMMS").number(DEFAULT_POOL_SIZE, MAX_POOL_SIZE),
                Optional.of(Duration.ofSeconds(idleSeconds)).filter(Duration::isPositive),
                new Restores.Policy(eagerMib * MachineSize.MIB, new Setting(prefetch, "RAMET_PREFETCH").isOn()));
    }
}
