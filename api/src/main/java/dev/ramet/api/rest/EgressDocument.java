package dev.ramet.api.rest;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.ramet.activities.catalog.Egress;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** In the form that a request takes, so that it can be sent back. */
@Schema(name = "Egress", description = "Either allow, or open: true")
@JsonInclude(JsonInclude.Include.NON_NULL)
public record EgressDocument(
        @Nullable List<String> allow, @Nullable Boolean open) {
    static EgressDocument of(Egress egress) {
        return egress.open() ? new EgressDocument(null, true) : new EgressDocument(egress.allow(), null);
    }
}
