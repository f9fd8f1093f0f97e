package dev.ramet.api.connect;

import static dev.ramet.api.connect.Fields.ifSet;
import static dev.ramet.api.connect.Fields.seconds;

import com.google.protobuf.util.Durations;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.Command;
import dev.ramet.api.rest.SizeRequest;
import dev.ramet.proto.guest.Exit;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.OutputChunk;
import dev.ramet.proto.guest.ProcessState;
import dev.ramet.proto.v1.FollowOutputResponse;
import dev.ramet.proto.v1.OutputStream;
import dev.ramet.proto.v1.Process;
import dev.ramet.proto.v1.ProcessExit;
import dev.ramet.proto.v1.TerminalSize;

/** Between the messages of ProcessService and those of the guest. */
final class ProcessMessages {
    private ProcessMessages() {}

    static Command commandOf(dev.ramet.proto.v1.Command given) {
        if (given.hasScript() == (given.getArgvCount() > 0)) {
            throw ProblemException.invalid("command", "must have either argv or script");
        }
        return new Command(
                Command.argvOf("command", given.hasScript() ? given.getScript() : given.getArgvList()),
                ifSet(given.hasCwd(), given.getCwd()),
                given.getEnvMap(),
                ifSet(given.hasUser(), given.getUser()),
                given.getStdin(),
                seconds(given.hasTimeout(), given.getTimeout()));
    }

    static SizeRequest sizeOf(TerminalSize given) {
        return new SizeRequest(ifSet(given.hasColumns(), given.getColumns()), ifSet(given.hasRows(), given.getRows()));
    }

    static ProcessExit exit(Exit exit) {
        return ProcessExit.newBuilder()
                .setExitCode(exit.getExitCode())
                .setTimedOut(exit.getTimedOut())
                .setOutOfMemory(exit.getOutOfMemory())
                // The guest chooses the number, and a Duration has a range.
                .setDuration(Durations.fromMicros(
                        Math.clamp(exit.getDurationMicros(), 0, Durations.toMicros(Durations.MAX_VALUE))))
                .build();
    }

    static Process process(ProcessState state) {
        Process.Builder process =
                Process.newBuilder().setProcessId(state.getProcessId()).setNextOffset(state.getLogEnd());
        return state.hasExit()
                ? process.setExit(exit(state.getExit())).build()
                : process.addAllArgv(state.getArgvList())
                        .setPid(state.getPid())
                        .setPty(state.getHasTerminal())
                        .build();
    }

    static FollowOutputResponse output(Output output) {
        FollowOutputResponse.Builder message = FollowOutputResponse.newBuilder().setNextOffset(output.getNextOffset());
        for (OutputChunk chunk : output.getChunksList()) {
            message.addChunksBuilder()
                    .setStream(
                            chunk.getStream() == OutputChunk.Stream.STDERR
                                    ? OutputStream.OUTPUT_STREAM_STDERR
                                    : OutputStream.OUTPUT_STREAM_STDOUT)
                    .setOffset(chunk.getOffset())
                    .setData(chunk.getData());
        }
        if (output.hasExit()) {
            message.setExit(exit(output.getExit()));
        }
        return message.build();
    }
}
