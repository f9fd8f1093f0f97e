package dev.ramet.hostd.command;

import com.sun.security.auth.module.UnixSystem;
import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.network.NetworkOptions;
import dev.ramet.hostd.storage.HostDirectories;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.pager.linux.Syscall;
import dev.ramet.proto.trust.MutualTls;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** There is no orderly shutdown: hostd is built to be killed, and every start is a recovery. */
@Command(name = "serve", description = "Adopts the VMs that are running, and serves api. VMs outlive this process.")
@SuppressWarnings("NullAway.Init") // picocli sets the required options.
public final class Serve implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(Serve.class);
    /** Room for the names of a million pinned packs. */
    private static final int MAX_REQUEST_BYTES = 64 << 20;

    private static final int MIN_BUDGET_MIB = 512;
    private static final long PR_SET_THP_DISABLE = 41;

    @Option(names = "--state-dir", required = true, description = "Where disks, snapshots and templates are kept.")
    private Path stateDirectory;

    @Option(names = "--images", required = true, description = "The kernel, initramfs and template roots.")
    private Path imagesDirectory;

    @Option(names = "--listen", required = true, paramLabel = "HOST:PORT", description = "The address for api.")
    private String listen;

    @Option(
            names = "--token-file",
            required = true,
            description = "Holds the token that api shares, from which both derive their TLS keys.")
    private Path tokenFile;

    @Option(names = "--memory-budget-mib", description = "For all sandboxes together. Default: 80%% of the host's.")
    private @Nullable Long budgetMib;

    @Mixin
    private ClusterOptions cluster;

    @Mixin
    private NetworkOptions network;

    @Mixin
    private MemoryOptions memory;

    @Mixin
    private BucketOptions bucket;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (new UnixSystem().getUid() != 0) {
            throw new IOException("it must run as root, to mount, to make cgroups and to jail VMMs");
        }
        // VMMs inherit this. Huge pages would multiply what an idle one holds.
        Syscall.PRCTL.call(PR_SET_THP_DISABLE, 1);
        InetSocketAddress address = Connection.address("--listen", listen);
        String token = Connection.token(tokenFile);
        var bucketValues = bucket.read();
        if (cluster.isLeased() && bucketValues.isEmpty()) {
            throw new IOException("--leased needs --bucket, through which a cluster's hosts share snapshots");
        }
        // Beside the recovery, for which the guests' disks are waiting.
        var credentials = CompletableFuture.supplyAsync(() -> MutualTls.forHostd(token));
        try (HostDirectories directories = HostDirectories.lock(stateDirectory)) {
            var services = new Assembly(directories, imagesDirectory, budgetBytes(), bucketValues)
                    .recover(network, memory.read(), cluster, token, address.getPort());
            Server server = NettyServerBuilder.forAddress(address, credentials.join())
                    .addServices(services)
                    .maxInboundMessageSize(MAX_REQUEST_BYTES)
                    .permitKeepAliveTime(5, TimeUnit.SECONDS)
                    .permitKeepAliveWithoutCalls(true)
                    .build()
                    .start();
            LOG.info("Listening on {}", listen);
            server.awaitTermination();
        }
        return 0;
    }

    private long budgetBytes() throws IOException {
        if (budgetMib == null) {
            return MemoryBudget.defaultBytes();
        }
        if (budgetMib < MIN_BUDGET_MIB || budgetMib > Integer.MAX_VALUE) {
            throw new IOException("the memory budget must be at least " + MIN_BUDGET_MIB + " MiB, not " + budgetMib);
        }
        return budgetMib * MachineSize.MIB;
    }
}
