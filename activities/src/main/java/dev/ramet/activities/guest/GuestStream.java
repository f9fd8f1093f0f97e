package dev.ramet.activities.guest;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.identity.Ids;
import dev.ramet.proto.guest.CloseStream;
import dev.ramet.proto.guest.Failure;
import dev.ramet.proto.guest.OpenStream;
import dev.ramet.proto.guest.ReadStream;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.StreamData;
import dev.ramet.proto.guest.WriteStream;
import java.io.IOException;
import java.time.Duration;

/** A connection to a port or a file task inside a guest. One thread may read while another writes. */
public final class GuestStream {
    static final int MAX_PIECE_BYTES = 256 * 1024;
    private static final int MAX_NUMBERED_PIECE_BYTES = 1024 * 1024;

    private final String streamId;
    private final GuestLink link;
    private volatile boolean mayWake;
    private long readOffset;
    private long writeOffset;

    /** The agent refused a request. Its own words are left out, since a hostile guest chooses them. */
    public static final class RefusedException extends IOException {
        private final Failure.Code code;

        RefusedException(Failure.Code code) {
            super("the guest agent answered " + code);
            this.code = code;
        }

        public Failure.Code code() {
            return code;
        }
    }

    public GuestStream(Guests guests, Sandbox sandbox) {
        link = guests.link(sandbox, _ -> mayWake);
        streamId = Ids.derive("st", Ids.newSecret());
    }

    /** One that is open already. */
    GuestStream(GuestLink link, String streamId) {
        this.link = link;
        this.streamId = streamId;
    }

    /** Only this call can wake the sandbox. If an open stream did, no pause would last. */
    public void open(int port, boolean wake) throws RefusedException {
        mayWake = wake;
        try {
            OpenStream.Builder open =
                    OpenStream.newBuilder().setStreamId(streamId).setPort(port);
            call(Request.newBuilder().setOpenStream(open), Response.KindCase.DONE);
        } finally {
            mayWake = false;
        }
    }

    /** Returns once the guest's socket has taken the data. */
    public void write(ByteString data) throws RefusedException {
        for (int start = 0; start < data.size(); start += MAX_PIECE_BYTES) {
            writePiece(data.substring(start, Math.min(data.size(), start + MAX_PIECE_BYTES)), false);
        }
    }

    public void endWriting() throws RefusedException {
        writePiece(ByteString.EMPTY, true);
    }

    /** The next bytes, the end, or neither if the wait runs out. */
    public StreamData read(Duration wait) throws RefusedException {
        StreamData piece = readAt(readOffset, wait);
        readOffset += piece.getData().size();
        return piece;
    }

    StreamData readAt(long offset, Duration wait) throws RefusedException {
        return read(ReadStream.newBuilder().setOffset(offset), wait, MAX_PIECE_BYTES);
    }

    StreamData readPiece(long number, Duration wait) throws RefusedException {
        return read(ReadStream.newBuilder().setPiece(number), wait, MAX_NUMBERED_PIECE_BYTES);
    }

    private StreamData read(ReadStream.Builder read, Duration wait, int maxBytes) throws RefusedException {
        read.setStreamId(streamId).setWaitMillis(Math.toIntExact(wait.toMillis()));
        StreamData piece = call(Request.newBuilder().setReadStream(read), Response.KindCase.STREAM_DATA)
                .getStreamData();
        link.require(piece.getData().size() <= maxBytes, "too much of a stream at once");
        if (piece.getData().isEmpty() && !piece.getEnd()) {
            // An agent that never waits must not keep this thread spinning.
            GuestLink.pause();
        }
        return piece;
    }

    public void close() {
        try {
            link.callPatiently(Request.newBuilder()
                    .setCloseStream(CloseStream.newBuilder().setStreamId(streamId))
                    .build());
        } catch (ProblemException _) {
            // The agent closes a stream by itself once nobody asks for it.
        }
    }

    private void writePiece(ByteString data, boolean end) throws RefusedException {
        WriteStream.Builder write = WriteStream.newBuilder()
                .setStreamId(streamId)
                .setOffset(writeOffset)
                .setData(data)
                .setEnd(end);
        call(Request.newBuilder().setWriteStream(write), Response.KindCase.DONE);
        writeOffset += data.size();
    }

    private Response call(Request.Builder request, Response.KindCase expected) throws RefusedException {
        Response response = link.callPatiently(request.build());
        if (response.hasFailure()) {
            throw new RefusedException(response.getFailure().getCode());
        }
        link.require(response.getKindCase() == expected, "an answer of the wrong kind");
        return response;
    }
}
