package dev.ramet.api.sandboxes;

import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The fields of every body that makes or changes sandboxes. One that is given replaces what there was. */
public interface NetworkFields {
    @Nullable
    EgressRequest egress();

    /** By the guest's variable. */
    @Nullable
    Map<String, SecretRequest> secrets();

    @Nullable
    Boolean apiAccess();

    @Schema(description = "Either allow, where an empty list denies all, or open: true")
    record EgressRequest(
            @Nullable List<String> allow, @Nullable Boolean open) {}

    @Schema(description = "Either value and hosts, or secret_id")
    record SecretRequest(
            @Nullable String value,
            @Nullable List<String> hosts,
            @Nullable String secretId) {
        @Override
        public String toString() {
            return "a secret for " + hosts;
        }
    }
}
