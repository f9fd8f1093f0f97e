package dev.ramet.hostd.machine;

import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.guest.GuestAgent;
import dev.ramet.hostd.guest.GuestLink;
import dev.ramet.hostd.guest.Identity;
import dev.ramet.hostd.vmm.Vm;
import dev.ramet.proto.guest.StartProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;

/**
 * Takes a guest that was just restored through what its first user will ask of it. Its first touch of each page, and
 * the emulator's first translation of each instruction, are then behind it.
 */
final class Rehearsal {
    private static final Duration LIMIT = Duration.ofMinutes(1);

    private Rehearsal() {}

    static void run(Berth berth, Vm vm) throws IOException {
        GuestLink link = new GuestLink(berth.home().id(), () -> {
            if (berth.home().cgroup().members().isEmpty()) {
                berth.ended().complete("its VMM has ended");
            }
            return vm.dialGuest();
        });
        var _ = berth.ended()
                .thenAccept(reason -> link.close(new HostException(HostException.Kind.SANDBOX_FAILED, reason)));
        link.start();
        try {
            GuestAgent agent = new GuestAgent(link);
            agent.assume(new Identity("ramet", Map.of()));
            agent.run(StartProcess.newBuilder().addArgv("true"), LIMIT);
        } catch (HostException e) {
            throw new IOException(e.getMessage(), e);
        } finally {
            link.close(new HostException(HostException.Kind.INTERNAL, "the rehearsal is over"));
        }
    }
}
