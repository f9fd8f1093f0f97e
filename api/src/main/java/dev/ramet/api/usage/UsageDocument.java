package dev.ramet.api.usage;

import dev.ramet.activities.usage.Figures;
import dev.ramet.activities.usage.UsageReports;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The total is that of all the groups, on every page. */
@Schema(name = "Usage")
record UsageDocument(
        @Schema(format = "date-time") String from,
        @Schema(format = "date-time") String to,
        Figures total,
        List<UsageGroup> groups,
        @Nullable String nextCursor) {

    record UsageGroup(
            @Nullable String key,
            double vcpuSeconds,
            double memoryGibSeconds,
            long storedBytes,
            double storedGibSeconds) {

        static UsageGroup of(UsageReports.Group group) {
            Figures figures = group.figures();
            return new UsageGroup(
                    group.key(),
                    figures.vcpuSeconds(),
                    figures.memoryGibSeconds(),
                    figures.storedBytes(),
                    figures.storedGibSeconds());
        }
    }
}
