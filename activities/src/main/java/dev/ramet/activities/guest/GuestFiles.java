package dev.ramet.activities.guest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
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
        long offset = 0;
        while (!piece.getLast()) {
            byte[] data = content.readNBytes(WRITE_PIECE_BYTES);
            digest.update(data);
            piece.setOffset(offset).setData(ByteString.copyFrom(data));
            if (data.length < WRITE_PIECE_BYTES) {
                piece.setLast(true).setDigest(ByteString.copyFrom(digest.digest()));
            }
            link.call(Request.newBuilder().setWriteFile(piece), Response.KindCase.DONE);
            offset += data.length;
        }
    }

    /** Reads the first piece at once, so that a missing file is refused before any of a response is sent. */
    public Download read(@Nullable String path) {
        ReadFile file = ReadFile.newBuilder().setPath(checked(path)).build();
        FileData first = readPiece(file.toBuilder());
        return sink -> {
            FileData piece = first;
            long offset = 0;
            piece.getData().writeTo(sink);
            while (!piece.getEnd()) {

                offset += piece.getData().size();
                piece = readPiece(file.toBuilder().setOffset(offset).setFileId(first.getFileId()));
                piece.getData().writeTo(sink);
            }
        };
    }

    private FileData readPiece(ReadFile.Builder request) {
        FileData piece = link.call(Request.newBuilder().setReadFile(request), Response.KindCase.FILE_DATA)
                .getFileData();
        link.require(piece.getEnd() || !piece.getData().isEmpty(), "an empty piece in the middle of a file");
        return piece;
    }

    private static String checked(@Nullable String path) {
        return Limits.requiredText("path", path, Command.MAX_PATH_BYTES);
    }
}
