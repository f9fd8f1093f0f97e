package dev.ramet.activities.guest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.identity.Ids;
import dev.ramet.proto.guest.FileData;
import dev.ramet.proto.guest.ReadFile;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.WriteFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.MessageDigest;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/** One sandbox's files, moved a piece at a time. */
public final class GuestFiles {
    private static final int WRITE_PIECE_BYTES = 1024 * 1024;

    private final GuestLink link;

    /** The content of a file that is known to exist. */
    public interface Download {
        void writeTo(OutputStream sink) throws IOException;
    }

    GuestFiles(GuestLink link) {
        this.link = link;
    }

    /** The file appears with the last piece, which is sent only after the content has ended properly. */
    public void write(String idempotencyKey, @Nullable String path, InputStream content) throws IOException {
        WriteFile.Builder piece = WriteFile.newBuilder()
                .setUploadId(Ids.upload(link.sandboxId(), idempotencyKey))
                .setPath(checked(path));
        MessageDigest digest = DigestUtils.getSha256Digest();
        digest.update((piece.getPath() + '\0').getBytes(UTF_8));
        byte[] data = digested(content, digest);
        while (data.length == WRITE_PIECE_BYTES) {
            WriteFile full =
                    piece.setData(UnsafeByteOperations.unsafeWrap(data)).build();
            // One at a time, since the guest refuses a piece that overtakes another.
            EarlyCall<Response> sent = new EarlyCall<>(() -> writePiece(full));
            try {
                data = digested(content, digest);
            } finally {
                // Also if the content broke off: a late piece could land in the retry.
                sent.await();
            }
            piece.setOffset(full.getOffset() + WRITE_PIECE_BYTES);
        }
        piece.setData(UnsafeByteOperations.unsafeWrap(data))
                .setLast(true)
                .setDigest(ByteString.copyFrom(digest.digest()));
        writePiece(piece.build());
    }

    private static byte[] digested(InputStream content, MessageDigest digest) throws IOException {
        byte[] data = content.readNBytes(WRITE_PIECE_BYTES);
        digest.update(data);
        return data;
    }

    private Response writePiece(WriteFile piece) {
        return link.call(Request.newBuilder().setWriteFile(piece), Response.KindCase.DONE);
    }

    /** Reads the first piece at once, so that a missing file is refused before any of a response is sent. */
    public Download read(@Nullable String path) {
        ReadFile file = ReadFile.newBuilder().setPath(checked(path)).build();
        FileData first = readPiece(file.toBuilder());
        return sink -> {
            FileData piece = first;
            piece.getData().writeTo(sink);
            try (FilePieces rest = new FilePieces(
                    offset -> readPiece(file.toBuilder().setOffset(offset).setFileId(first.getFileId())),
                    first.getData().size())) {
                while (!piece.getEnd()) {
                    piece = rest.next();
                    piece.getData().writeTo(sink);
                }
            }
        };
    }

    private FileData readPiece(ReadFile.Builder request) {
        FileData piece = link.call(Request.newBuilder().setReadFile(request), Response.KindCase.FILE_DATA)
                .getFileData();
        link.require(piece.getEnd() || !piece.getData().isEmpty(), "an empty piece in the middle of a file");
        link.require(piece.getData().size() <= FilePieces.PIECE_BYTES, "too much of a file at once");
        return piece;
    }

    private static String checked(@Nullable String path) {
        return Limits.requiredText("path", path, Command.MAX_PATH_BYTES);
    }
}
