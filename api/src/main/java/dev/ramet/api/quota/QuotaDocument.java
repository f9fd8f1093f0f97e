package dev.ramet.api.quota;

import dev.ramet.activities.catalog.Quotas;
import io.swagger.v3.oas.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

@Schema(name = "Quota")
record QuotaDocument(QuotaLimits limits, QuotaUse used) {
    /** Null is no limit. */
    public record QuotaLimits(
            @Nullable Long sandboxes,
            @Nullable Long vcpus,
            @Nullable Long memoryMib,
            @Nullable Long storedBytes) {}

    record QuotaUse(long sandboxes, long vcpus, long memoryMib, long storedBytes) {}

    static QuotaDocument of(Quotas quotas, String tenantId) {
        Quotas.Limits limits = quotas.limitsOf(tenantId);
        Quotas.Used used = quotas.usedBy(tenantId);
        return new QuotaDocument(
                new QuotaLimits(limits.sandboxes(), limits.vcpus(), limits.memoryMib(), limits.storedBytes()),
                new QuotaUse(used.sandboxes(), used.vcpus(), used.memoryMib(), used.storedBytes()));
    }
}
