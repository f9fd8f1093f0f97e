package dev.ramet.activities.guest;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.identity.Ids;
import dev.ramet.proto.guest.BuildStep;
import dev.ramet.proto.guest.Exit;
import dev.ramet.proto.guest.Layer;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.Profile;
import dev.ramet.proto.guest.ReadFile;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.Settle;
import dev.ramet.proto.guest.SpawnProcess;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.function.Consumer;

/** What only a template's build asks of a guest. */
public final class GuestBuild {
    private static final String PROFILE_FILE = "/etc/ramet/profile.v1";
    private static final Duration OUTPUT_WAIT = Duration.ofSeconds(20);

    private final GuestLink link;
    private final GuestProcesses processes;

    GuestBuild(GuestLink link, GuestProcesses processes) {
        this.link = link;
        this.processes = processes;
    }

    public void emptyRoot() {
        var _ = start("/", BuildStep.newBuilder().setClear(true)).result();
    }

    public void layOver(String folder, Layer how, InputStream archive) throws IOException {
        GuestArchives.feed(start(folder, BuildStep.newBuilder().setLayer(how)), archive);
    }

    /** Without this, every sandbox would write the same dirty pages to its own disk. */
    public void settle(boolean endProcesses) {
        Settle.Builder settle = Settle.newBuilder().setEndProcesses(endProcesses);
        var _ = start("/", BuildStep.newBuilder().setSettle(settle)).result();
    }

    public void furnish(Profile profile) {
        var _ = start("/", BuildStep.newBuilder().setFurnish(profile)).result();
        link.call(Request.newBuilder().setSetProfile(profile), Response.KindCase.DONE);
    }

    /** Empty if no build has made the guest's disk. */
    public Profile profile() {
        Response answer = link.callPatiently(Request.newBuilder()
                .setReadFile(ReadFile.newBuilder().setPath(PROFILE_FILE))
                .build());
        try {
            return Profile.parseFrom(answer.getFileData().getData());
        } catch (InvalidProtocolBufferException _) {
            throw ProblemException.invalid(PROFILE_FILE, "is damaged");
        }
    }

    /** It does not keep its sandbox from idling. Returns the process's id. */
    public String startService(Command command) {
        String processId = Ids.process(link.sandboxId(), Ids.newSecret());
        SpawnProcess.Builder spawn = SpawnProcess.newBuilder()
                .setProcess(command.toRequest(processId))
                .setIsService(true);
        link.call(Request.newBuilder().setSpawnProcess(spawn), Response.KindCase.DONE);
        return processId;
    }

    public Exit run(Command command, Consumer<Output> listener) {
        String processId = processes.start(Ids.newSecret(), command);
        long offset = 0;
        while (true) {
            Output output = processes.output(processId, offset, (double) OUTPUT_WAIT.toSeconds());
            listener.accept(output);
            if (output.hasExit()) {
                return output.getExit();
            }
            offset = output.getNextOffset();
            // So that a command which prints in drops costs no write to the catalog for each.
            GuestLink.pause();
        }
    }

    private FileTaskRun start(String path, BuildStep.Builder step) {
        return new FileTaskRun(link, Ids.derive("ft", Ids.newSecret()))
                .start(FileTaskRun.on(path).setBuild(step));
    }
}
