package dev.ramet.activities.template;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.guest.GuestBuild;
import dev.ramet.activities.template.archive.FileTree;
import dev.ramet.activities.template.archive.Glob;
import dev.ramet.activities.template.archive.Piped;
import dev.ramet.activities.template.archive.PosixPaths;
import dev.ramet.activities.template.archive.Tars;
import dev.ramet.activities.template.dockerfile.Dockerfile;
import dev.ramet.activities.template.dockerfile.Instruction;
import dev.ramet.proto.guest.Layer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.jspecify.annotations.Nullable;

/**
 * One {@code COPY} or {@code ADD}, with its variables expanded. It is digested as JSON.
 *
 * @param texts the here-documents, by name
 * @param destination absolute; it ends in a slash if it was written as a folder
 * @param owner empty if the files keep theirs
 * @param unpacks whether a source that is a tar archive stands for its content
 */
record Copy(
        List<String> patterns,
        Map<String, String> texts,
        String destination,
        String owner,
        @Nullable Integer mode,
        boolean unpacks) {
    private static final int MAX_WORDS = 256;
    private static final int MAX_SOURCES = 1000;
    private static final int MAX_TEXTS = 16;

    static Copy of(Instruction instruction, Dockerfile dockerfile, StageState state) {
        Map<String, String> variables = state.variables();
        UnaryOperator<String> expand =
                word -> Limits.text("a path", dockerfile.syntax().expand(word, variables::get), Command.MAX_PATH_BYTES);
        List<String> words = dockerfile.words(instruction);
        if (words.size() > MAX_WORDS || instruction.heredocs().size() > MAX_TEXTS) {
            throw new IllegalArgumentException(
                    "it may have %d paths and %d here-documents".formatted(MAX_WORDS, MAX_TEXTS));
        }
        Map<String, String> texts = new TreeMap<>();
        instruction
                .heredocs()
                .forEach(heredoc -> texts.put(
                        heredoc.name(),
                        heredoc.expands()
                                ? dockerfile.syntax().expandText(heredoc.content(), variables::get)
                                : heredoc.content()));
        String written = expand.apply(words.getLast());
        String destination = state.resolve(written);
        return new Copy(
                words.subList(0, words.size() - 1).stream()
                        .filter(word -> texts.isEmpty() || !word.startsWith("<<"))
                        .map(expand)
                        .toList(),
                texts,
                written.endsWith("/") || PosixPaths.nameOf(written).equals(".")
                        ? PosixPaths.prefixOf(destination)
                        : destination,
                instruction.flag("chown").map(expand).orElse(""),
                instruction.flag("chmod").map(expand).map(Copy::parseMode).orElse(null),
                instruction.keyword() == Instruction.Keyword.ADD);
    }

    /** A pattern may match nothing, but a plain path must exist. */
    List<String> sourcesIn(FileTree tree, String place) {
        List<String> sources = new ArrayList<>();
        for (String pattern : patterns) {
            List<String> found = tree.match(pattern);
            if (found.isEmpty() && !Glob.isPattern(pattern)) {
                throw new IllegalArgumentException("%s is not in %s".formatted(ProblemException.quote(pattern), place));
            }
            sources.addAll(found);
            if (sources.size() > MAX_SOURCES) {
                throw new IllegalArgumentException(
                        "it matches more than %d paths; copy their folder".formatted(MAX_SOURCES));
            }
        }
        return sources;
    }

    void perform(FileTree from, List<String> sources, FileTree onto, GuestBuild guest) throws IOException {
        boolean isIntoFolder = destination.endsWith("/")
                || sources.size() + texts.size() != 1
                || (!sources.isEmpty() && standsForTree(from, sources.getFirst()))
                || onto.kindOf(destination) == FileTree.Kind.FOLDER;
        UnaryOperator<String> nameFor = source -> PosixPaths.nameOf(isIntoFolder ? source : destination);
        try (InputStream archive = Piped.from(sink -> write(from, sources, nameFor, Tars.writer(sink)))) {
            guest.layOver(
                    isIntoFolder ? destination : PosixPaths.folderOf(destination),
                    Layer.newBuilder().setOwner(owner).build(),
                    archive);
        }
    }

    /** Makes a folder, as {@code WORKDIR} does. */
    static void makeFolder(String path, String owner, GuestBuild guest) throws IOException {
        guest.layOver(
                path,
                Layer.newBuilder().setOwner(owner).build(),
                new ByteArrayInputStream(new byte[2 * TarConstants.DEFAULT_RCDSIZE]));
    }

    private void write(
            FileTree from, List<String> sources, UnaryOperator<String> nameFor, TarArchiveOutputStream archive)
            throws IOException {
        for (String source : sources) {
            boolean isArchive = isArchive(from, source);
            from.read(source, (name, entry, content) -> {
                if (isArchive) {
                    addContent(content, archive);
                } else if (!name.isEmpty() || !entry.isDirectory()) {
                    add(name.isEmpty() ? nameFor.apply(source) : name, entry, content, archive);
                }
            });
        }
        for (Map.Entry<String, String> text : texts.entrySet()) {
            byte[] bytes = text.getValue().getBytes(UTF_8);
            TarArchiveEntry entry = new TarArchiveEntry("text");
            entry.setSize(bytes.length);
            add(nameFor.apply(text.getKey()), entry, new ByteArrayInputStream(bytes), archive);
        }
        archive.finish();
        archive.flush();
    }

    private void addContent(InputStream packed, TarArchiveOutputStream archive) throws IOException {
        try (InputStream plain = Tars.decompressed(packed)) {
            Tars.forEach(plain, (entry, content) -> {
                add(entry.getName(), entry, content, archive);
                return true;
            });
        }
    }

    private void add(String name, TarArchiveEntry like, InputStream content, TarArchiveOutputStream archive)
            throws IOException {
        boolean isRegular = Tars.isRegular(like);
        byte kind = like.isDirectory() ? TarConstants.LF_DIR : like.getLinkFlag();
        TarArchiveEntry entry = new TarArchiveEntry(name, isRegular ? TarConstants.LF_NORMAL : kind);
        entry.setMode(requireNonNullElse(mode, like.getMode()));
        entry.setUserId(like.getLongUserId());
        entry.setGroupId(like.getLongGroupId());
        entry.setLastModifiedTime(
                FileTime.from(Math.max(0, like.getLastModifiedTime().to(TimeUnit.SECONDS)), TimeUnit.SECONDS));
        entry.setLinkName(like.getLinkName());
        entry.setSize(isRegular ? like.getRealSize() : 0);
        archive.putArchiveEntry(entry);
        if (isRegular) {
            content.transferTo(archive);
        }
        archive.closeArchiveEntry();
    }

    private boolean standsForTree(FileTree from, String source) throws IOException {
        return from.kindOf(source) == FileTree.Kind.FOLDER || isArchive(from, source);
    }

    private boolean isArchive(FileTree from, String source) throws IOException {
        AtomicBoolean found = new AtomicBoolean();
        if (unpacks && from.kindOf(source) == FileTree.Kind.FILE) {
            from.read(source, (_, _, content) -> {
                try (InputStream plain = Tars.decompressed(content)) {
                    found.set(Tars.isTar(plain));
                } catch (IOException _) {
                    // It only starts as a compressed file would.
                }
            });
        }
        return found.get();
    }

    private static int parseMode(String text) {
        if (!text.matches("0?[0-7]{1,4}")) {
            throw new IllegalArgumentException("--chmod must be an octal mode, such as 755");
        }
        return Integer.parseInt(text, 8);
    }
}
