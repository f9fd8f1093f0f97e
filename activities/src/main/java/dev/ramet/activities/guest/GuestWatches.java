package dev.ramet.activities.guest;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.guest.GuestStream.RefusedException;
import dev.ramet.activities.identity.Ids;
import dev.ramet.proto.guest.Failure;
import dev.ramet.proto.guest.FileEvent;
import dev.ramet.proto.guest.StreamData;
import dev.ramet.proto.guest.WatchPath;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Watches on one sandbox's files. The guest holds their events until a later offset is asked for. */
public final class GuestWatches {
    private static final Pattern WATCH_ID = Pattern.compile("wa[a-z2-7]{20}");
    private static final Duration MAX_WAIT = Duration.ofSeconds(60);

    private static final int PAUSED_NAPS = 10;

    private final GuestLink link;

    /** If reading a watch woke its sandbox, no pause would last. */
    private final GuestLink passiveLink;

    public record Started(String watchId, long nextOffset) {}

    public record Events(List<FileEvent> events, long nextOffset, boolean ended) {
        /** Those that are for the user. */
        public List<FileEvent> changes() {
            return events.stream()
                    .filter(event -> switch (event.getType()) {
                        case CREATED, MODIFIED, REMOVED, OVERFLOW -> true;
                        case READY, TYPE_UNSPECIFIED, UNRECOGNIZED -> false;
                    })
                    .toList();
        }
    }

    GuestWatches(GuestLink link, GuestLink passiveLink) {
        this.passiveLink = passiveLink;
        this.link = link;
    }

    /** Returns once every later change will be seen. */
    public Started start(String idempotencyKey, @Nullable String path, boolean recursive) {
        String watchId = idOf(idempotencyKey);
        FileTaskRun run = new FileTaskRun(link, watchId)
                .start(FileTaskRun.on(path).setWatch(WatchPath.newBuilder().setRecursive(recursive)));
        Events first = read(run, 0, MAX_WAIT, 1);
        if (first.events().isEmpty() && !first.ended()) {
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE, "The watch is not ready yet. Try again with the same idempotency key.");
        }
        return new Started(watchId, first.nextOffset());
    }

    public String idOf(String idempotencyKey) {
        return Ids.derive("wa", link.sandboxId(), idempotencyKey);
    }

    public Events events(String watchId, long offset, double waitSeconds) {
        if (offset < 0) {
            throw ProblemException.invalid("offset", "must not be negative");
        }
        Duration wait = Limits.seconds("wait", waitSeconds, MAX_WAIT);
        try {
            return read(runOf(watchId), offset, wait, Integer.MAX_VALUE);
        } catch (ProblemException refusal) {
            if (refusal.code() != ProblemCode.SANDBOX_PAUSED) {
                throw refusal;
            }
            // Nothing changes in a paused sandbox, and its reader should not ask again at once.
            for (int nap = 0; nap < PAUSED_NAPS && !wait.isZero(); nap++) {
                GuestLink.pause();
            }
            return new Events(List.of(), offset, false);
        }
    }

    public void stop(String watchId) {
        runOf(watchId).stream().close();
    }

    private FileTaskRun runOf(String watchId) {
        if (!WATCH_ID.matcher(watchId).matches()) {
            throw unknown(watchId);
        }
        return new FileTaskRun(passiveLink, watchId);
    }

    private static Events read(FileTaskRun run, long offset, Duration wait, int mostEvents) {
        StreamData piece;
        try {
            piece = run.stream().readAt(offset, wait);
        } catch (RefusedException refusal) {
            throw refusal.code() == Failure.Code.INVALID
                    ? ProblemException.invalid("offset", "must be that of the last read, or its next_offset")
                    : unknown(run.id());
        }
        if (piece.getData().isEmpty() && piece.getEnd()) {
            if (!run.endsQuietly()) {
                run.stream().close();
                var _ = run.result();
            }
            return new Events(List.of(), offset, true);
        }
        Events parsed = parse(piece.getData(), offset, mostEvents);
        if (parsed.events().isEmpty() && !piece.getData().isEmpty()) {
            GuestLink.pause();
        }
        return parsed;
    }

    private static Events parse(ByteString data, long offset, int mostEvents) {
        List<FileEvent> events = new ArrayList<>();
        int parsedBytes = 0;
        try {
            CodedInputStream input = data.newCodedInput();
            while (!input.isAtEnd() && events.size() < mostEvents) {
                events.add(FileEvent.parseFrom(input.readBytes()));
                parsedBytes = input.getTotalBytesRead();
            }
        } catch (IOException _) {
            // The rest of that event comes with the next read.
        }
        return new Events(events, offset + parsedBytes, false);
    }

    private static ProblemException unknown(String watchId) {
        return new ProblemException(
                ProblemCode.NOT_FOUND,
                "There is no watch %s. One ends when it is not read for an hour, and a fork has none."
                        .formatted(ProblemException.quote(watchId)));
    }
}
