package dev.ramet.hostd.command;

import com.google.common.collect.Sets;
import com.google.common.net.HostAndPort;
import com.sun.security.auth.module.UnixSystem;
import dev.ramet.blockstore.BlockStore;
import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.isolation.Cgroup;
import dev.ramet.hostd.isolation.CgroupLayout;
import dev.ramet.hostd.machine.Machines;
import dev.ramet.hostd.rpc.HostService;
import dev.ramet.hostd.rpc.TokenCheck;
import dev.ramet.hostd.sandbox.Sandboxes;
import dev.ramet.hostd.storage.HostDirectories;
import dev.ramet.hostd.template.GuestImages;
import dev.ramet.hostd.template.Templates;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.Vmm;
import dev.ramet.pager.linux.Syscall;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** There is no orderly shutdown: hostd is built to be killed, and every start is a recovery. */
@Command(name = "serve", description = "Adopts the VMs that are running, and serves api. VMs outlive this process.")
@SuppressWarnings("NullAway.Init") // picocli sets the required options.
public final class Serve implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(Serve.class);
    private static final int MIN_TOKEN_LENGTH = 16;
    private static final int MIN_BUDGET_MIB = 512;
    private static final long PR_SET_THP_DISABLE = 41;

    private interface Step {
        void run() throws IOException;
    }

    @Option(names = "--state-dir", required = true, description = "Where disks and templates are kept.")
    private Path stateDirectory;

    @Option(names = "--images", required = true, description = "The kernel, initramfs and template roots.")
    private Path imagesDirectory;

    @Option(names = "--listen", required = true, paramLabel = "HOST:PORT", description = "The address for api.")
    private String listen;

    @Option(names = "--token-file", required = true, description = "Holds the token that every call must carry.")
    private Path tokenFile;

    @Option(names = "--memory-budget-mib", description = "For all sandboxes together. Default: 80%% of the host's.")
    private @Nullable Long budgetMib;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (new UnixSystem().getUid() != 0) {
            throw new IOException("it must run as root, to mount, to make cgroups and to jail VMMs");
        }
        // VMMs inherit this. Huge pages would multiply what an idle one holds.
        Syscall.PRCTL.call(PR_SET_THP_DISABLE, 1);
        InetSocketAddress address = address();
        TokenCheck tokenCheck = new TokenCheck(token());
        try (HostDirectories directories = HostDirectories.lock(stateDirectory)) {
            Server server = NettyServerBuilder.forAddress(address)
                    .addService(assemble(directories))
                    .intercept(tokenCheck)
                    .permitKeepAliveTime(5, TimeUnit.SECONDS)
                    .permitKeepAliveWithoutCalls(true)
                    .build()
                    .start();
            LOG.info("Listening on {}", listen);
            server.awaitTermination();
        }
        return 0;
    }

    private HostService assemble(HostDirectories directories) throws IOException {
        long budgetBytes = budgetBytes();
        VmmChoice choice = VmmChoice.make();
        LOG.info("{}", choice.explanation());
        GuestImages images = GuestImages.read(imagesDirectory);
        directories.mountRuntime(budgetBytes);
        Cgroup cgroups = Cgroup.ofInstance(CgroupLayout.detect(), directories.instance());
        cgroups.create(Math.max(
                budgetBytes, cgroups.childNames().isEmpty() ? 0 : cgroups.ownMemoryBytes() + cgroups.tmpfsBytes()));
        Vmm vmm = choice.driver().open(cgroups);
        BlockStore blocks = BlockStore.open(directories.blocks());

        MemoryBudget budget = new MemoryBudget(budgetBytes, directories, cgroups);
        Machines machines = new Machines(vmm, blocks, directories, cgroups);
        Captures captures = new Captures(directories.captures(), id -> {
            // A template's disk outlasts its time in memory.
            if (!Templates.isTemplateId(id)) {
                blocks.deleteImage(id);
            }
        });
        Sandboxes sandboxes = new Sandboxes(machines, captures, budget);
        Templates templates = new Templates(images, directories.templates(), machines, blocks, captures, budget);
        for (String id : machines.idsOnHost()) {
            tidy("recover " + id, Templates.isTemplateId(id) ? () -> machines.remove(id) : () -> sandboxes.recover(id));
        }
        tidy(
                "free outdated images",
                () -> sweep(blocks, Sets.union(templates.dropOutdated(), Set.copyOf(captures.ids()))));
        return new HostService(
                directories.hostId(), vmm.identity().name(), choice.explanation(), sandboxes, templates, captures);
    }

    /** Every guest's disk waits for hostd, so one failure here must not keep it from starting. */
    private static void tidy(String action, Step step) {
        try {
            step.run();
        } catch (IOException e) {
            LOG.error("Cannot {}", action, e);
        }
    }

    private static void sweep(BlockStore blocks, Set<String> neededImages) throws IOException {
        for (String imageId : blocks.imageIds()) {
            if (!neededImages.contains(imageId)) {
                blocks.deleteImage(imageId);
            }
        }
        blocks.sweep();
    }

    private InetSocketAddress address() throws IOException {
        try {
            HostAndPort address = HostAndPort.fromString(listen);
            return new InetSocketAddress(address.getHost(), address.getPort());
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw new IOException("--listen must be HOST:PORT, not " + listen, e);
        }
    }

    private String token() throws IOException {
        String token = Files.readString(tokenFile).strip();
        if (token.length() < MIN_TOKEN_LENGTH) {
            throw new IOException(tokenFile + " must hold a token of at least " + MIN_TOKEN_LENGTH + " characters");
        }
        return token;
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
