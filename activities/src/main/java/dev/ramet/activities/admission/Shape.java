package dev.ramet.activities.admission;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.proto.host.Size;
import org.jspecify.annotations.Nullable;

/** The template and the sizes of a new sandbox. {@code given} has zero for each size that is only the default. */
public record Shape(String template, Size size, Size given) {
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
                        .build(),
                Size.newBuilder()
                        .setVcpus(requireNonNullElse(vcpus, 0))
                        .setMemoryMib(requireNonNullElse(memoryMib, 0))
                        .setDiskMib(requireNonNullElse(diskMib, 0))
                        .build());
    }

    /** A tenant's own template is a running machine, whose sizes cannot change. */
    public void requireFits(Size built) {
        requireSame("vcpus", given.getVcpus(), built.getVcpus());
        requireSame("memory_mib", given.getMemoryMib(), built.getMemoryMib());
        requireSame("disk_mib", given.getDiskMib(), built.getDiskMib());
    }

    private void requireSame(String field, int asked, int built) {
        if (asked != 0 && asked != built) {
            throw ProblemException.invalid(
                    field,
                    "template '%s' was made with %d, not %d; build one with that size"
                            .formatted(template, built, asked));
        }
    }
}
