package dev.ramet.activities.guest;

import com.google.protobuf.ByteString;
import dev.ramet.activities.guest.GuestStream.RefusedException;
import dev.ramet.proto.guest.StreamData;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;

/** The pieces of the archive that a task packs, with as many asked for ahead as the guest keeps. */
final class ArchivePieces implements AutoCloseable {
    private static final int WINDOW = 3;
    private static final Duration READ_WAIT = Duration.ofSeconds(20);

    private final FileTaskRun run;
    private final GuestStream stream;
    private final Deque<EarlyCall<Optional<ByteString>>> asked = new ArrayDeque<>();
    private long lastAsked;

    ArchivePieces(FileTaskRun run) {
        this.run = run;
        this.stream = run.stream();
    }

    /** Empty only at the end of a whole archive. */
    ByteString next() {
        while (asked.size() < WINDOW) {
            long number = ++lastAsked;
            asked.add(new EarlyCall<>(() -> read(number)));
        }
        ByteString piece;
        try {
            piece = asked.remove().await().orElseThrow(run::explainLostStream);
        } catch (RuntimeException failure) {
            asked.forEach(EarlyCall::close);
            throw failure;
        }
        if (piece.isEmpty()) {
            close();
            var _ = run.result();
        }
        return piece;
    }

    @Override
    public void close() {
        asked.forEach(EarlyCall::close);
        stream.close();
    }

    /** Absent if the guest no longer has the stream. */
    private Optional<ByteString> read(long number) {
        try {
            StreamData piece = stream.readPiece(number, READ_WAIT);
            while (piece.getData().isEmpty() && !piece.getEnd()) {
                piece = stream.readPiece(number, READ_WAIT);
            }
            return Optional.of(piece.getData());
        } catch (RefusedException _) {
            return Optional.empty();
        }
    }
}
