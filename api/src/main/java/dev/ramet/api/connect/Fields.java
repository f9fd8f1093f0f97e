package dev.ramet.api.connect;

import com.google.protobuf.Duration;
import com.google.protobuf.Timestamp;
import com.google.protobuf.util.Durations;
import java.time.Instant;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Between protobuf's fields and the services' values, where null stands for absent. */
final class Fields {
    private static final int DEFAULT_PAGE_SIZE = 100;

    private Fields() {}

    static <T> @Nullable T ifSet(boolean isSet, T value) {
        return isSet ? value : null;
    }

    static <T> void setIfGiven(@Nullable T value, Consumer<T> setter) {
        if (value != null) {
            setter.accept(value);
        }
    }

    static @Nullable Double seconds(boolean isSet, Duration duration) {
        return ifSet(isSet, (double) duration.getSeconds() + duration.getNanos() / 1e9);
    }

    static Duration duration(double seconds) {
        return Durations.fromMillis(Math.round(seconds * 1000));
    }

    static Timestamp timestamp(String rfc3339) {
        Instant instant = Instant.parse(rfc3339);
        return Timestamp.newBuilder()
                .setSeconds(instant.getEpochSecond())
                .setNanos(instant.getNano())
                .build();
    }

    static int limit(boolean isSet, int limit) {
        return isSet ? limit : DEFAULT_PAGE_SIZE;
    }

    static @Nullable String cursor(String cursor) {
        return ifSet(!cursor.isEmpty(), cursor);
    }
}
