package dev.ramet.activities.admission;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.proto.host.Size;
import org.jspecify.annotations.Nullable;

/** The template and the sizes of a new sandbox. */
public record Shape(String template, Size size) {
    /** Null stands for the default. */
    public static Shape of(
            @Nullable String template,
            @Nullable Integer vcpus,
            @Nullable Integer memoryMib,
            @Nullable Integer diskMib) {
        return new Shape(
                Requests.reference("template", requireNonNullElse(template, "base")),
                Size.newBuilder()
                        .setVcpus(Limits.between("vcpus", requireNonNullElse(vcpus, 1), 1, 32))
                        .setMemoryMib(Limits.between("memory_mib", requireNonNullElse(memoryMib, 512), 128, 65_536))
                        .setDiskMib(Limits.between("disk_mib", requireNonNullElse(diskMib, 4096), 1, 262_144))
                        .build());
    }
}
