package dev.ramet.api.e2b;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.activities.guest.ProcessControl;
import dev.ramet.activities.identity.Ids;
import dev.ramet.api.access.Scope;
import dev.ramet.api.rest.SizeRequest;
import dev.ramet.proto.guest.ProcessState;
import dev.ramet.proto.guest.TerminalSize;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Commands and terminals. The clients name one by its pid, which the guest alone knows. */
@Component
final class ProcessRoutes implements E2bResource.Part {
    /** Above any that Linux gives. A command that has ended before it is asked for its pid gets this. */
    private static final long PID_OF_ENDED = (1 << 22) + 1;

    private final Workplaces workplaces;

    record Start(
            @Nullable Program process,
            @Nullable Terminal pty,
            @Nullable String tag,
            @Nullable Boolean stdin) {}

    record Program(
            @Nullable String cmd,
            @Nullable List<String> args,
            @Nullable Map<String, String> envs,
            @Nullable String cwd) {}

    record Terminal(@Nullable Cells size) {
        TerminalSize toSize() {
            Cells cells = Call.required("pty.size", size);
            return new SizeRequest(cells.cols(), cells.rows()).toSize();
        }
    }

    record Cells(@Nullable Integer cols, @Nullable Integer rows) {}

    record Selector(@Nullable Long pid, @Nullable String tag) {}

    record Named(@Nullable Selector process) {}

    record Resize(@Nullable Selector process, @Nullable Terminal pty) {}

    record Signal(@Nullable Selector process, @Nullable String signal) {}

    record Input(@Nullable Selector process, @Nullable Keys input) {}

    record Keys(@Nullable String stdin, @Nullable String pty) {}

    record InputEvent(
            @Nullable Named start,
            @Nullable Input data,
            @Nullable JsonNode keepalive) {}

    ProcessRoutes(Workplaces workplaces) {
        this.workplaces = workplaces;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                rpc("Start", Route.Style.STREAMING_RPC, "startProcess", this::start),
                rpc("Connect", Route.Style.STREAMING_RPC, "readOutput", this::connect)
                        .readOnly(),
                rpc("List", Route.Style.UNARY_RPC, "listProcesses", this::list).readOnly(),
                rpc("SendInput", Route.Style.UNARY_RPC, "writeStdin", this::sendInput),
                rpc("StreamInput", Route.Style.STREAMING_RPC, "writeStdin", this::streamInput),
                rpc("CloseStdin", Route.Style.UNARY_RPC, "closeStdin", this::closeStdin),
                rpc("SendSignal", Route.Style.UNARY_RPC, "signalProcess", this::signal),
                rpc("Update", Route.Style.UNARY_RPC, "resizeTerminal", this::resize));
    }

    private static Route rpc(String method, Route.Style style, String action, Route.Handler handler) {
        return Route.inside("POST", "process.Process/" + method, style, action, Scope.EXEC, handler);
    }

    /** The call's time limit is the command's too, whether or not the client stays. */
    private Reply start(Call call) throws IOException {
        Start start = call.message(Start.class);
        Refusal.unsupportedIf(start.tag() != null, "tags on processes");
        Program program = Call.required("process", start.process());
        List<String> argv = new ArrayList<>(List.of(Call.required("process.cmd", program.cmd())));
        argv.addAll(requireNonNullElse(program.args(), List.of()));
        Workplace place = workplaces.of(call);
        var command = new Command(
                argv,
                place.workingFolder(program.cwd()),
                program.envs(),
                place.user(),
                ByteString.EMPTY,
                call.timeoutSeconds());
        TerminalSize terminal = start.pty() == null ? null : start.pty().toSize();
        String processId =
                place.processes().start(call.idempotencyKey(), command, Boolean.TRUE.equals(start.stdin()), terminal);
        call.createdIds = List.of(processId);
        GuestProcesses processes = workplaces.processesWhileAwake(call);
        long pid = pidOf(processes.describe(processId));
        return new Reply.Messages(
                new ProcessEvents(call, processes, processId, pid == 0 ? PID_OF_ENDED : pid, terminal != null, 0));
    }

    /** As in E2B, only what is written from now on. */
    private Reply connect(Call call) throws IOException {
        ProcessState process = find(call, call.message(Named.class).process());
        return new Reply.Messages(new ProcessEvents(
                call,
                workplaces.processesWhileAwake(call),
                process.getProcessId(),
                pidOf(process),
                process.getHasTerminal(),
                process.getLogEnd()));
    }

    private Reply list(Call call) {
        return Reply.ok(Map.of(
                "processes",
                workplaces.processesOf(call).running().stream()
                        .filter(process -> process.getPid() != 0 && process.getArgvCount() > 0)
                        .map(process -> Map.of(
                                "pid", pidOf(process),
                                "config",
                                        Map.of(
                                                "cmd",
                                                process.getArgv(0),
                                                "args",
                                                process.getArgvList().stream()
                                                        .skip(1)
                                                        .toList())))
                        .toList()));
    }

    private Reply sendInput(Call call) throws IOException {
        Input input = call.body(Input.class);
        write(control(call, input.process()), input);
        return Reply.EMPTY_MESSAGE;
    }

    private Reply streamInput(Call call) throws IOException {
        ProcessControl control = control(
                call,
                Call.required("start", call.message(InputEvent.class).start()).process());
        InputStream body = call.request.getEntityStream();
        for (InputEvent event = Envelopes.next(body, InputEvent.class);
                event != null;
                event = Envelopes.next(body, InputEvent.class)) {
            call.recheckCredential();
            if (event.keepalive() == null) {
                write(control, Call.required("data", event.data()));
            }
        }
        return new Reply.Messages(sink -> sink.send(Map.of()));
    }

    private Reply closeStdin(Call call) throws IOException {
        control(call, call.body(Named.class).process()).closeInput(call.idempotencyKey());
        return Reply.EMPTY_MESSAGE;
    }

    private Reply signal(Call call) throws IOException {
        Signal signal = call.body(Signal.class);
        int number = switch (Call.required("signal", signal.signal())) {
            case "SIGNAL_SIGKILL" -> 9;
            case "SIGNAL_SIGTERM" -> 15;
            default -> throw ProblemException.invalid("signal", "must be SIGNAL_SIGKILL or SIGNAL_SIGTERM");
        };
        control(call, signal.process()).signal(call.idempotencyKey(), number);
        return Reply.EMPTY_MESSAGE;
    }

    private Reply resize(Call call) throws IOException {
        Resize resize = call.body(Resize.class);
        control(call, resize.process())
                .resize(
                        call.idempotencyKey(),
                        Call.required("pty", resize.pty()).toSize());
        return Reply.EMPTY_MESSAGE;
    }

    private static void write(ProcessControl control, Input input) {
        Keys keys = Call.required("input", input.input());
        ByteString data = ByteString.copyFrom(
                Limits.base64("input", Call.required("input.stdin", keys.stdin() == null ? keys.pty() : keys.stdin())));
        for (int start = 0; start < data.size(); start += ProcessControl.MAX_INPUT_BYTES) {
            control.write(
                    Ids.newSecret(),
                    data.substring(start, Math.min(data.size(), start + ProcessControl.MAX_INPUT_BYTES)));
        }
    }

    private ProcessControl control(Call call, @Nullable Selector selector) {
        String processId = find(call, selector).getProcessId();
        return workplaces.processesOf(call).control(processId);
    }

    private ProcessState find(Call call, @Nullable Selector given) {
        Selector selector = Call.required("process", given);
        Refusal.unsupportedIf(selector.tag() != null, "tags on processes");
        long pid = Call.required("process.pid", selector.pid());
        return workplaces.processesOf(call).running().stream()
                .filter(process -> pid != 0 && pidOf(process) == pid)
                .findFirst()
                .orElseThrow(() -> new ProblemException(
                        ProblemCode.NOT_FOUND, "No running command has the pid %d.".formatted(pid)));
    }

    private static long pidOf(ProcessState process) {
        return Integer.toUnsignedLong(process.getPid());
    }
}
