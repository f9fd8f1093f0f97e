package dev.ramet.api.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.api.access.Scope;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.MediaType;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.apache.tomcat.util.http.fileupload.FileItemIterator;
import org.apache.tomcat.util.http.fileupload.FileItemStream;
import org.apache.tomcat.util.http.fileupload.FileUpload;
import org.apache.tomcat.util.http.fileupload.FileUploadException;
import org.apache.tomcat.util.http.fileupload.InvalidFileNameException;
import org.apache.tomcat.util.http.fileupload.UploadContext;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Reads and writes files. Nothing is held whole, or put on this machine's disk. */
@Component
final class TransferRoutes implements E2bResource.Part {
    private static final int MAX_FILES = 10_000;
    /** Room for the longest path, escaped. */
    private static final int MAX_PART_HEADER_BYTES = 16 * 1024;

    private final Workplaces workplaces;

    private record Form(String type, InputStream body) implements UploadContext {
        @Override
        public long contentLength() {
            return -1;
        }

        @Override
        public String getCharacterEncoding() {
            return UTF_8.name();
        }

        @Override
        public String getContentType() {
            return type;
        }

        @Override
        public InputStream getInputStream() {
            return body;
        }
    }

    TransferRoutes(Workplaces workplaces) {
        this.workplaces = workplaces;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.inside("GET", "files", Route.Style.PLAIN, "readFile", Scope.FILES, this::read),
                Route.inside("POST", "files", Route.Style.PLAIN, "writeFile", Scope.FILES, this::write));
    }

    private Reply read(Call call) {
        Workplace place = workplaces.of(call);
        GuestFiles.Download download = place.files().read(place.absolute(Call.required("path", call.query("path"))));
        return new Reply.Bytes(
                MediaType.APPLICATION_OCTET_STREAM,
                sink -> download.writeTo(new OutputStream() {
                    @Override
                    public void write(int value) throws IOException {
                        write(new byte[] {(byte) value}, 0, 1);
                    }

                    @Override
                    public void write(byte[] bytes, int start, int length) throws IOException {
                        sink.send(ByteString.copyFrom(bytes, start, length));
                    }
                }));
    }

    private Reply write(Call call) throws IOException {
        Workplace place = workplaces.of(call);
        String encoding = requireNonNullElse(call.header(HttpHeaders.CONTENT_ENCODING), "identity");
        boolean isGzip = encoding.equalsIgnoreCase("gzip");
        Refusal.unsupportedIf(
                !isGzip && !encoding.equalsIgnoreCase("identity"), "the encoding " + ProblemException.quote(encoding));
        InputStream raw = call.request.getEntityStream();
        String type = requireNonNullElse(call.header(HttpHeaders.CONTENT_TYPE), "");
        try {
            InputStream body = isGzip ? new GZIPInputStream(raw) : raw;
            return Reply.ok(
                    type.toLowerCase(Locale.ROOT).startsWith(MediaType.MULTIPART_FORM_DATA)
                            ? writeAll(place, call.query("path"), new Form(type, body))
                            : List.of(writeOne(place, call.query("path"), body)));
        } catch (ZipException _) {
            throw ProblemException.invalid("body", "is not valid gzip");
        } catch (FileUploadException | InvalidFileNameException _) {
            throw ProblemException.invalid("body", "is not a valid form; the files before the fault were written");
        }
    }

    /** Each part's file name is its path, unless the query has one. */
    private static List<Object> writeAll(Workplace place, @Nullable String path, Form form) throws IOException {
        FileUpload upload = new FileUpload();
        upload.setPartHeaderSizeMax(MAX_PART_HEADER_BYTES);
        List<Object> written = new ArrayList<>();
        FileItemIterator parts = upload.getItemIterator(form);
        while (parts.hasNext()) {
            FileItemStream part = parts.next();
            if (written.size() == (path == null ? MAX_FILES : 1)) {
                throw ProblemException.invalid(
                        "body", "must have one file if the query has a path, and at most %d".formatted(MAX_FILES));
            }
            written.add(writeOne(place, path == null ? part.getName() : path, part.openStream()));
        }
        return written;
    }

    private static Object writeOne(Workplace place, @Nullable String given, InputStream content) throws IOException {
        String path = place.absolute(Limits.requiredText("path", given, Command.MAX_PATH_BYTES));
        place.write(path, content);
        return Map.of("name", Workplace.nameOf(path), "path", path, "type", "file");
    }
}
