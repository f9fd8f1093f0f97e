package dev.ramet.activities.guest;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.identity.Ids;
import dev.ramet.proto.guest.ControlProcess;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.TerminalSize;

/** Input, signals and sizes for one process. The guest applies each key once. */
public final class ProcessControl {
    public static final int MAX_INPUT_BYTES = 1024 * 1024;

    private static final int LAST_SIGNAL = 64;

    private final GuestLink link;
    private final String processId;

    ProcessControl(GuestLink link, String processId) {
        this.link = link;
        this.processId = processId;
    }

    public void write(String idempotencyKey, ByteString input) {
        if (input.size() > MAX_INPUT_BYTES) {
            throw ProblemException.invalid("body", "must be at most %d bytes at a time".formatted(MAX_INPUT_BYTES));
        }
        send(idempotencyKey, ControlProcess.newBuilder().setInput(input));
    }

    public void closeInput(String idempotencyKey) {
        send(idempotencyKey, ControlProcess.newBuilder().setCloseInput(true));
    }

    public void signal(String idempotencyKey, int signal) {
        send(idempotencyKey, ControlProcess.newBuilder().setSignal(Limits.between("signal", signal, 1, LAST_SIGNAL)));
    }

    public void resize(String idempotencyKey, TerminalSize size) {
        send(idempotencyKey, ControlProcess.newBuilder().setResize(size));
    }

    private void send(String idempotencyKey, ControlProcess.Builder control) {
        control.setProcessId(processId).setControlId(Ids.derive("ct", link.sandboxId(), idempotencyKey));
        link.call(Request.newBuilder().setControlProcess(control), Response.KindCase.DONE);
    }
}
