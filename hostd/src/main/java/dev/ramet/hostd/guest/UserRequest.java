package dev.ramet.hostd.guest;

import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.HostException.Kind;
import dev.ramet.hostd.guest.GuestLink.Lane;
import dev.ramet.proto.guest.ReadStream;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response.KindCase;
import dev.ramet.proto.guest.StreamData;
import java.time.Duration;

/** How a request that may be passed to a guest travels, what answers it, and how long it asks the guest to wait. */
record UserRequest(Lane lane, KindCase expected, Duration waiting) {
    static final int MAX_STREAM_PIECE_BYTES = 256 << 10;
    private static final int MAX_NUMBERED_PIECE_BYTES = 1 << 20;

    /** Leaves room for the request id. */
    private static final int MAX_REQUEST_BYTES = Framing.MAX_MESSAGE_BYTES - 16;

    private static final int MAX_PORT = 65_535;

    static UserRequest check(Request request) {
        checkSize(request);
        return switch (request.getKindCase()) {
            case LIST_PROCESSES -> of(Lane.COMMANDS, KindCase.PROCESS_LIST, 0);
            case START_PROCESS, SPAWN_PROCESS, CONTROL_PROCESS, START_FILE_TASK, WRITE_FILE, SET_PROFILE ->
                of(Lane.COMMANDS, KindCase.DONE, 0);
            case READ_OUTPUT ->
                of(Lane.COMMANDS, KindCase.OUTPUT, request.getReadOutput().getWaitMillis());
            case READ_FILE -> of(Lane.COMMANDS, KindCase.FILE_DATA, 0);
            case OPEN_STREAM -> {
                int port = request.getOpenStream().getPort();
                require(port >= 1 && port <= MAX_PORT, "a port must be from 1 to " + MAX_PORT);
                yield of(Lane.STREAMS, KindCase.DONE, 0);
            }
            case WRITE_STREAM -> {
                int bytes = request.getWriteStream().getData().size();
                require(bytes <= MAX_STREAM_PIECE_BYTES, "a write to a stream can have at most 256 KiB");
                yield of(Lane.STREAMS, KindCase.DONE, 0);
            }
            case READ_STREAM ->
                of(Lane.STREAMS, KindCase.STREAM_DATA, request.getReadStream().getWaitMillis());
            case CLOSE_STREAM -> of(Lane.STREAMS, KindCase.DONE, 0);
            case HELLO, ASSUME_IDENTITY, SET_CLOCK, AWAIT_IDLE, SET_ENVIRONMENT, KIND_NOT_SET ->
                throw new HostException(
                        Kind.INVALID, "only process, file and stream requests can be passed to a guest");
        };
    }

    static void checkSize(Request request) {
        require(request.getSerializedSize() <= MAX_REQUEST_BYTES, "a request to a sandbox can have at most 2 MiB");
    }

    static void checkPiece(ReadStream read, StreamData piece) {
        int limit = read.getPiece() != 0 ? MAX_NUMBERED_PIECE_BYTES : MAX_STREAM_PIECE_BYTES;
        if (piece.getData().size() > limit) {
            throw new HostException(Kind.INTERNAL, "the guest sent over " + (limit >> 10) + " KiB of a stream at once");
        }
    }

    private static UserRequest of(Lane lane, KindCase expected, int unsignedWaitMillis) {
        return new UserRequest(lane, expected, Duration.ofMillis(Integer.toUnsignedLong(unsignedWaitMillis)));
    }

    private static void require(boolean condition, String rule) {
        if (!condition) {
            throw new HostException(Kind.INVALID, rule);
        }
    }
}
