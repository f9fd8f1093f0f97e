package dev.ramet.workflows.network;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import dev.ramet.workflows.Payload;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Names a stored secret. It has no field for a value, which history must not carry. */
@Payload
public record SecretInput(
        @Nullable String secretId,
        @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields) {}
