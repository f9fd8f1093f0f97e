package dev.ramet.workflows.network;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import dev.ramet.workflows.Payload;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a sandbox may reach: {@code allow}, or with {@code open} the public internet. Admission refuses the rest. */
@Payload
public record EgressInput(
        @Nullable List<String> allow,
        @Nullable Boolean open,
        @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields) {}
