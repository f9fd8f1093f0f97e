package dev.ramet.api;

import com.google.protobuf.ByteString;
import dev.ramet.proto.guest.Done;
import dev.ramet.proto.guest.Exit;
import dev.ramet.proto.guest.Failure;
import dev.ramet.proto.guest.FileData;
import dev.ramet.proto.guest.FileEntry;
import dev.ramet.proto.guest.FileTask;
import dev.ramet.proto.guest.FileTaskResult;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.OutputChunk;
import dev.ramet.proto.guest.ProcessList;
import dev.ramet.proto.guest.ReadFile;
import dev.ramet.proto.guest.ReadOutput;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.StartProcess;
import dev.ramet.proto.guest.StreamData;
import dev.ramet.proto.guest.WriteFile;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** A guest agent in memory. Each process writes its arguments to stdout and its stdin to stderr, and exits with 3. */
public final class FakeGuest {
    private static final int PIECE_BYTES = 512 * 1024;

    public final Map<String, StartProcess> processes = new ConcurrentHashMap<>();
    public final Map<String, ByteString> files = new ConcurrentHashMap<>();
    public final Map<String, ByteString> uploads = new ConcurrentHashMap<>();

    /** Each succeeds at once, with an empty stream. */
    private final Map<String, FileTask> tasks = new ConcurrentHashMap<>();

    /** Sees each request first. Its answer, unless null, is sent in place of the ordinary one. */
    public volatile Function<Request, Response> override = _ -> null;

    /** As a capture or a restore would make it. It keeps the override. */
    public FakeGuest copy() {
        FakeGuest copy = new FakeGuest();
        copy.processes.putAll(processes);
        copy.files.putAll(files);
        copy.uploads.putAll(uploads);
        copy.override = override;
        return copy;
    }

    public Response answer(Request request) {
        Response overridden = override.apply(request);
        if (overridden != null) {
            return overridden;
        }
        return switch (request.getKindCase()) {
            case START_PROCESS -> start(request.getStartProcess());
            case SPAWN_PROCESS -> start(request.getSpawnProcess().getProcess());
            case LIST_PROCESSES -> list(request.getListProcesses().getProcessId());
            case START_FILE_TASK -> {
                tasks.put(
                        request.getStartFileTask().getProcessId(),
                        request.getStartFileTask().getTask());
                yield done();
            }
            case CONTROL_PROCESS, WRITE_STREAM, CLOSE_STREAM -> done();
            case READ_STREAM ->
                Response.newBuilder()
                        .setStreamData(StreamData.newBuilder().setEnd(true))
                        .build();
            case READ_OUTPUT -> output(request.getReadOutput());
            case WRITE_FILE -> write(request.getWriteFile());
            case READ_FILE -> read(request.getReadFile());
            default -> failure(Failure.Code.UNSUPPORTED, "unsupported");
        };
    }

    public static Response failure(Failure.Code code, String message) {
        return Response.newBuilder()
                .setFailure(Failure.newBuilder().setCode(code).setMessage(message))
                .build();
    }

    public static OutputChunk chunk(OutputChunk.Stream stream, long offset, ByteString data) {
        return OutputChunk.newBuilder()
                .setStream(stream)
                .setOffset(offset)
                .setData(data)
                .build();
    }

    private Response start(StartProcess process) {
        StartProcess earlier = processes.putIfAbsent(process.getProcessId(), process);
        return earlier == null || earlier.equals(process) ? done() : failure(Failure.Code.CONFLICT, "the id is in use");
    }

    private Response list(String processId) {
        ProcessList.Builder list = ProcessList.newBuilder();
        if (processes.containsKey(processId) || tasks.containsKey(processId)) {
            list.addProcessesBuilder().setProcessId(processId);
        } else if (!processId.isEmpty()) {
            return failure(Failure.Code.PROCESS_NOT_FOUND, "no such process");
        }
        return Response.newBuilder().setProcessList(list).build();
    }

    public static Response resultOf(FileTaskResult.Builder result) {
        ByteString bytes = result.build().toByteString();
        Output.Builder output = Output.newBuilder()
                .addChunks(chunk(OutputChunk.Stream.STDERR, 0, bytes))
                .setNextOffset(bytes.size())
                .setExit(Exit.getDefaultInstance());
        return Response.newBuilder().setOutput(output).build();
    }

    private Response output(ReadOutput read) {
        FileTask task = tasks.get(read.getProcessId());
        if (task != null) {
            FileTaskResult.Builder result = FileTaskResult.newBuilder();
            return resultOf(task.hasStat() ? result.addEntries(FileEntry.getDefaultInstance()) : result);
        }
        StartProcess process = processes.get(read.getProcessId());
        if (process == null) {
            return failure(Failure.Code.PROCESS_NOT_FOUND, "no such process");
        }
        ByteString stdout = ByteString.copyFromUtf8(String.join(" ", process.getArgvList()));
        Output.Builder output = Output.newBuilder();
        if (read.getOffset() == 0) {
            output.addChunks(chunk(OutputChunk.Stream.STDOUT, 0, stdout)).setNextOffset(stdout.size());
        } else {
            output.addChunks(chunk(OutputChunk.Stream.STDERR, stdout.size(), process.getStdin()))
                    .setNextOffset((long) stdout.size() + process.getStdin().size())
                    .setExit(Exit.newBuilder().setExitCode(3).setDurationMicros(1_500_000));
        }
        return Response.newBuilder().setOutput(output).build();
    }

    private Response write(WriteFile piece) {
        ByteString content = uploads.getOrDefault(piece.getUploadId(), ByteString.EMPTY)
                .substring(0, (int) piece.getOffset())
                .concat(piece.getData());
        uploads.put(piece.getUploadId(), content);
        if (piece.getLast()) {
            files.put(piece.getPath(), content);
        }
        return done();
    }

    private Response read(ReadFile read) {
        ByteString content = files.get(read.getPath());
        if (content == null) {
            return failure(Failure.Code.FILE_NOT_FOUND, "cannot read " + read.getPath());
        }
        int end = Math.min(content.size(), (int) read.getOffset() + PIECE_BYTES);
        return Response.newBuilder()
                .setFileData(FileData.newBuilder()
                        .setData(content.substring((int) read.getOffset(), end))
                        .setEnd(end == content.size())
                        .setFileId(7))
                .build();
    }

    private static Response done() {
        return Response.newBuilder().setDone(Done.getDefaultInstance()).build();
    }
}
