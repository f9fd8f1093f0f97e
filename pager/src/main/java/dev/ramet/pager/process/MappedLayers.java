package dev.ramet.pager.process;

import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Asks the kernel which layers a VMM's guest memory is mapped on, whatever its stack's map says. */
public final class MappedLayers {
    private static final Pattern LAYER_MAPPING = Pattern.compile("(\\p{XDigit}+)-(\\p{XDigit}+) .*/(\\p{XDigit}{16})"
            + Pattern.quote(LayerId.FILE_SUFFIX) + "( \\(deleted\\))?");

    private MappedLayers() {}

    public static Map<LayerId, PageSet> of(VmmRam ram) throws IOException {
        List<Matcher> mappings = Files.readAllLines(Path.of("/proc/" + ram.pid() + "/maps"), ISO_8859_1).stream()
                .map(LAYER_MAPPING::matcher)
                .filter(Matcher::matches)
                .toList();
        Map<LayerId, PageSet.Builder> builders = new HashMap<>();
        for (RamRegion region : ram.regions()) {
            // A remap that is still under way can make lines overlap.
            long covered = region.address();
            for (Matcher mapping : mappings) {
                long start = Math.max(covered, HexFormat.fromHexDigitsToLong(mapping.group(1)));
                long end = Math.min(region.endAddress(), HexFormat.fromHexDigitsToLong(mapping.group(2)));
                if (end - start >= PAGE_BYTES) {
                    LayerId layer = new LayerId(HexFormat.fromHexDigitsToLong(mapping.group(3)));
                    builders.computeIfAbsent(layer, _ -> new PageSet.Builder())
                            .add(region.pageAt(start), region.pageAt(end));
                    covered = end;
                }
            }
        }
        Map<LayerId, PageSet> mapped = new HashMap<>();
        builders.forEach((layer, pages) -> mapped.put(layer, pages.build()));
        return mapped;
    }
}
