package dev.ramet.activities.hosts;

import dev.ramet.proto.host.Size;
import org.jspecify.annotations.Nullable;

/**
 * What a VM asks of its host.
 *
 * @param origin the kind of host that saved its memory; null if it has none yet
 * @param dataId the snapshot or template that it starts from, which some hosts may have at hand
 */
public record Need(
        @Nullable Profile origin, int memoryMib, @Nullable String dataId) {
    public static Need ofTemplate(String template, Size size) {
        return new Need(
                null,
                size.getMemoryMib(),
                "%s/%d/%d/%d".formatted(template, size.getVcpus(), size.getMemoryMib(), size.getDiskMib()));
    }
}
