package dev.ramet.activities.template.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.junit.jupiter.api.Test;

class BuildContextTest {
    @Test
    void matchesPatternsAndKeepsSymlinksInside() throws IOException {
        BuildContext context =
                contextOf("a.txt", "b.txt", "b.md", "src/[id].js", "src/é/x", "up -> ../../src", "loop -> loop");

        assertThat(context.match("*.txt")).containsExactly("/a.txt", "/b.txt");
        assertThat(context.match("[^a].??")).containsExactly("/b.md");
        assertThat(context.match("./src/[id].js")).containsExactly("/src/[id].js");
        assertThat(context.match("../up/*/x")).containsExactly("/up/é/x");
        assertThat(context.match("*a".repeat(200) + "b")).isEmpty();
        assertThatThrownBy(() -> context.match("loop")).hasMessageContaining("loop of symlinks");
        List<String> names = new ArrayList<>();
        context.read("/up", (name, _, _) -> names.add(name));
        assertThat(names).containsExactly("[id].js", "é/x");
    }

    @Test
    void aDigestFollowsItsOwnTreeAlone() throws IOException {
        String digest = contextOf("src/a", "src0", "src.b").digestOf("/src");

        assertThat(contextOf("other", "src/a").digestOf("/src")).isEqualTo(digest);
        assertThat(contextOf("src/a", "src/b").digestOf("/src")).isNotEqualTo(digest);
        assertThat(contextOf("src/a -> b").digestOf("/src")).isNotEqualTo(digest);
    }

    @Test
    void refusesAHugeNameOrHeader() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (TarArchiveOutputStream archive = Tars.writer(bytes)) {
            TarArchiveEntry entry = new TarArchiveEntry("name");
            entry.addPaxHeader("comment", "x".repeat(1_000_000));
            archive.putArchiveEntry(entry);
            archive.closeArchiveEntry();
        }

        assertThatThrownBy(() -> new BuildContext(() -> new ByteArrayInputStream(bytes.toByteArray())))
                .hasMessageContaining("header is larger than 256 KiB");
        assertThatThrownBy(() -> contextOf("n".repeat(5000))).hasMessageContaining("longer than 4095");
    }

    @Test
    void aWritersFailureIsNotTakenForTheEnd() throws IOException {
        try (InputStream piped = Piped.from(sink -> {
            sink.write(new byte[1_000_000]);
            throw new IOException("cut");
        })) {
            assertThatThrownBy(piped::readAllBytes).hasMessage("cut");
        }
    }

    private static BuildContext contextOf(String... entries) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (TarArchiveOutputStream archive = Tars.writer(new GZIPOutputStream(bytes))) {
            for (String each : entries) {
                String[] parts = each.split(" -> ", 2);
                TarArchiveEntry entry = new TarArchiveEntry(
                        parts[0], parts.length > 1 ? TarConstants.LF_SYMLINK : TarConstants.LF_NORMAL);
                entry.setLinkName(parts.length > 1 ? parts[1] : "");
                archive.putArchiveEntry(entry);
                archive.closeArchiveEntry();
            }
        }
        return new BuildContext(() -> new ByteArrayInputStream(bytes.toByteArray()));
    }
}
