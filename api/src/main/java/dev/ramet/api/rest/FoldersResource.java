package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.GuestFolders;
import dev.ramet.activities.guest.Guests;
import dev.ramet.api.access.Access;
import dev.ramet.api.sandboxes.Cursors;
import dev.ramet.proto.guest.FileEntry;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/sandboxes/{id}/files")
public final class FoldersResource {
    private static final Pattern CURSOR = Pattern.compile("1\\.((?:[0-9a-f]{2}){1,1024})");

    /** RFC 3339 has no other years than 1 to 9999. */
    private static final long FIRST_MICROS = -62_135_596_800_000_000L;

    private static final long LAST_MICROS = 253_402_300_799_000_000L;

    private final Access access;
    private final Guests guests;

    public record FileInfo(
            String name,

            @Schema(description = "file, directory, symlink or other")
            String type,

            long size,
            int mode,
            long uid,
            long gid,
            @Schema(format = "date-time") String modifiedAt,
            @Nullable String linkTarget) {

        public static FileInfo of(FileEntry entry) {
            FileEntry.Type type =
                    entry.getType() == FileEntry.Type.UNRECOGNIZED ? FileEntry.Type.OTHER : entry.getType();
            long micros = Math.clamp(entry.getModifiedUnixMicros(), FIRST_MICROS, LAST_MICROS);
            return new FileInfo(
                    entry.getName().toStringUtf8(),
                    type.name().toLowerCase(Locale.ROOT),
                    entry.getSize(),
                    entry.getMode(),
                    Integer.toUnsignedLong(entry.getUid()),
                    Integer.toUnsignedLong(entry.getGid()),
                    Instant.EPOCH.plus(micros, ChronoUnit.MICROS).toString(),
                    type == FileEntry.Type.SYMLINK ? entry.getLinkTarget().toStringUtf8() : null);
        }
    }

    public record FilePage(List<FileInfo> entries, @Nullable String nextCursor) {
        public static FilePage read(GuestFolders folders, String path, int limit, @Nullable String cursor) {
            ByteString after = ByteString.fromHex(
                    cursor == null ? "" : Cursors.decode(cursor, CURSOR).group(1));
            GuestFolders.Page page = folders.list(path, after, Cursors.pageSize(limit));
            ByteString next = page.next();
            return new FilePage(
                    page.entries().stream().map(FileInfo::of).toList(),
                    next == null ? null : Cursors.encode("1." + HexFormat.of().formatHex(next.toByteArray())));
        }
    }

    @Schema(requiredProperties = {"path", "to"})
    record MoveRequest(@Nullable String path, @Nullable String to) {}

    FoldersResource(Access access, Guests guests) {
        this.access = access;
        this.guests = guests;
    }

    @GET
    @Path("stat")
    @Produces(MediaType.APPLICATION_JSON)
    @Operation(summary = "Describe a file, a folder or a symlink")
    @ApiResponse(responseCode = "200", description = "Its description", useReturnTypeSchema = true)
    public FileInfo statFile(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @QueryParam("path") @Parameter(required = true) @Nullable String path) {
        return FileInfo.of(foldersOf(request, id).stat(path));
    }

    @GET
    @Path("entries")
    @Produces(MediaType.APPLICATION_JSON)
    @Operation(summary = "List a folder")
    @ApiResponse(responseCode = "200", description = "A page, in the order of the names", useReturnTypeSchema = true)
    public FilePage listFiles(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @QueryParam("path") @DefaultValue(".") String path,
            @QueryParam("limit") @DefaultValue("100") int limit,
            @QueryParam("cursor") @Nullable String cursor) {
        return FilePage.read(foldersOf(request, id), path, limit, cursor);
    }

    @POST
    @Path("moves")
    @Operation(summary = "Rename a file or a folder")
    @ApiResponse(responseCode = "204", description = "Moved")
    public void moveFile(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            MoveRequest body) {
        foldersOf(request, id).move(IdempotencyKeys.orNew(key), body.path(), body.to());
    }

    @DELETE
    @Operation(summary = "Remove a file or a folder")
    @ApiResponse(responseCode = "204", description = "Removed")
    public void removeFile(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("path") @Parameter(required = true) @Nullable String path,
            @QueryParam("recursive") @DefaultValue("false") @Parameter(schema = @Schema(type = "boolean"))
                    String recursive) {
        if (!List.of("true", "false").contains(recursive)) {
            throw ProblemException.invalid("recursive", "must be true or false");
        }
        foldersOf(request, id).remove(IdempotencyKeys.orNew(key), path, recursive.equals("true"));
    }

    private GuestFolders foldersOf(ContainerRequestContext request, String id) {
        return guests.foldersOf(access.resolve(callerOf(request), id));
    }
}
