package dev.ramet.hostd.template;

import static dev.ramet.hostd.capture.CaptureRecord.SYSTEM_TENANT;

import com.google.protobuf.ByteString;
import dev.ramet.blockstore.BlockStore;
import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.capture.CaptureFiles;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.guest.GuestAgent;
import dev.ramet.hostd.guest.Identity;
import dev.ramet.hostd.machine.Machine;
import dev.ramet.hostd.machine.Machines;
import dev.ramet.hostd.network.rules.NetworkPolicy;
import dev.ramet.hostd.vmm.BootFiles;
import dev.ramet.pager.HostMemory;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.OutputChunk;
import dev.ramet.proto.guest.StartProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Boots a recipe, warms it, and stores the capture. */
record TemplateBuilder(
        Machines machines,
        BlockStore blocks,
        HostMemory memory,
        TemplateStore store,
        MemoryBudget budget,
        BootFiles bootFiles) {
    private static final Duration WARM_LIMIT = Duration.ofMinutes(15);
    private static final int MAX_QUOTED_BYTES = 1500;

    /** The VM has the template's id while it runs. */
    void build(GuestImages.Recipe recipe, TemplateRecord template) throws IOException {
        String id = template.id();
        budget.checkRoomFor(1, 0);
        blocks.importImage(recipe.rootImageId(), SYSTEM_TENANT, recipe.root());
        store.delete(id);
        CaptureFiles capture = new CaptureFiles(machines.directory(id).resolve("capture"), id);
        try {
            Machine machine = machines.boot(
                    id, SYSTEM_TENANT, template.size(), recipe.rootImageId(), bootFiles, NetworkPolicy.CLOSED);
            machine.agent().assume(new Identity(recipe.name(), Map.of()));
            warm(machine.agent(), recipe.warmScript());
            Files.createDirectory(capture.directory());
            try (MemoryBudget.Claim room = budget.newClaim()) {
                machine.capture(capture, room);
            }
            store.save(template, capture);
        } catch (HostException e) {
            throw new IOException(e.getMessage(), e);
        } finally {
            memory.drop(capture.layers());
            machines.remove(id);
        }
    }

    /** Ends with a sync, or every sandbox would write the same dirty pages to its own disk. */
    private static void warm(GuestAgent agent, String script) throws IOException {
        List<String> command = List.of("sh", "-c", "sh -c \"$1\" >/dev/null && sync", "sh", script);
        Output output = agent.run(StartProcess.newBuilder().addAllArgv(command), WARM_LIMIT);
        if (!output.hasExit() || output.getExit().getExitCode() != 0) {
            ByteString said = ByteString.copyFrom(
                    output.getChunksList().stream().map(OutputChunk::getData).toList());
            throw new IOException("its warm-up %s: %s"
                    .formatted(
                            output.hasExit() ? "exited with " + output.getExit().getExitCode() : "did not end",
                            said.substring(Math.max(0, said.size() - MAX_QUOTED_BYTES))
                                    .toStringUtf8()));
        }
    }
}
