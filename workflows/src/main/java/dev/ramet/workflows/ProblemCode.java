package dev.ramet.workflows;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Arrays;
import java.util.Locale;

/** Why something failed. The same words are a failure's type in Temporal and a problem's code in REST. */
public enum ProblemCode {
    INVALID_REQUEST,
    UNAUTHORIZED,
    NOT_FOUND,
    SANDBOX_NOT_FOUND,
    SNAPSHOT_NOT_FOUND,
    FILE_NOT_FOUND,
    CONFLICT,
    SANDBOX_PAUSED,
    SANDBOX_FAILED,
    SNAPSHOT_UNUSABLE,
    BUILD_FAILED,
    CAPACITY_EXCEEDED,
    QUOTA_EXCEEDED,
    RATE_LIMITED,
    SANDBOX_FULL,
    UNAVAILABLE,
    INTERNAL;

    @JsonValue
    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** The code with this wire name. Any other name, such as an unexpected exception's, is {@link #INTERNAL}. */
    public static ProblemCode fromWireName(String wireName) {
        return Arrays.stream(values())
                .filter(code -> code.wireName().equals(wireName))
                .findFirst()
                .orElse(INTERNAL);
    }
}
