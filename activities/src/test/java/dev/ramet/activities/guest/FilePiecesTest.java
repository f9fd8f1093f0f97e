package dev.ramet.activities.guest;

import static dev.ramet.activities.guest.FilePieces.PIECE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.proto.guest.FileData;
import dev.ramet.workflows.ProblemCode;
import io.grpc.Context;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FilePiecesTest {
    private static final ByteString FULL = ByteString.copyFrom(new byte[PIECE_BYTES]);

    @Test
    void piecesComeInOrderThoughTheFirstIsAnsweredLast() {
        CompletableFuture<Void> fourthAsked = new CompletableFuture<>();
        try (FilePieces pieces = new FilePieces(
                offset -> {
                    if (offset == 0) {
                        fourthAsked.join();
                    } else if (offset == 3 * PIECE_BYTES) {
                        fourthAsked.complete(null);
                    }
                    return pieceAt(offset, FULL);
                },
                0)) {
            for (long index = 0; index < 10; index++) {
                assertThat(pieces.next().getFileId()).isEqualTo(index * PIECE_BYTES);
            }
        }
    }

    @Test
    void whatWasAskedForBeyondAShortPieceIsNotUsed() {
        try (FilePieces pieces =
                new FilePieces(offset -> pieceAt(offset, offset == 0 ? FULL.substring(0, 7) : FULL), 0)) {
            assertThat(Stream.generate(pieces::next).limit(3).map(FileData::getFileId))
                    .containsExactly(0L, 7L, 7L + PIECE_BYTES);
        }
    }

    @Test
    void aFailureComesInItsTurnAndClosingCancelsTheCallsAfterIt() throws InterruptedException {
        CountDownLatch cancelled = new CountDownLatch(3);
        try (FilePieces pieces = new FilePieces(
                offset -> {
                    if (offset == PIECE_BYTES) {
                        throw new ProblemException(ProblemCode.CONFLICT, "replaced");
                    }
                    if (offset > PIECE_BYTES) {
                        Context.current().addListener(_ -> cancelled.countDown(), Runnable::run);
                    }
                    return pieceAt(offset, FULL);
                },
                0)) {
            assertThat(pieces.next().getFileId()).isZero();
            assertThatThrownBy(pieces::next)
                    .isInstanceOf(ProblemException.class)
                    .hasMessage("replaced");
        }
        cancelled.await();
    }

    @Test
    void oneReaderTooManyReadsInTurnUntilOthersHaveEnded() throws InterruptedException {
        Thread own = Thread.currentThread();
        LongFunction<FileData> guest = offset -> pieceAt(Thread.currentThread().equals(own) ? -1 : offset, FULL);
        CountDownLatch allAsked = new CountDownLatch(64);
        CompletableFuture<FileData> answer = new CompletableFuture<>();
        List<CompletableFuture<Void>> stalled = Stream.generate(() -> CompletableFuture.runAsync(
                        () -> {
                            try (FilePieces pieces = new FilePieces(
                                    _ -> {
                                        allAsked.countDown();
                                        return answer.join();
                                    },
                                    0)) {
                                pieces.next();
                            }
                        },
                        Thread::startVirtualThread))
                .limit(16)
                .toList();
        allAsked.await();

        try (FilePieces pieces = new FilePieces(guest, 0)) {
            assertThat(pieces.next().getFileId()).as("read on this thread").isEqualTo(-1);
            answer.complete(pieceAt(0, FULL));
            stalled.forEach(CompletableFuture::join);
            assertThat(pieces.next().getFileId()).isEqualTo(PIECE_BYTES);
        }
    }

    /** The id tells which offset it answers. */
    private static FileData pieceAt(long offset, ByteString data) {
        return FileData.newBuilder().setData(data).setFileId(offset).build();
    }
}
