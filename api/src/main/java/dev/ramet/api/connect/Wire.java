package dev.ramet.api.connect;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The content types of the protocol. */
enum Wire {
    UNARY_JSON("application/json", Codec.JSON, false),
    UNARY_BINARY("application/proto", Codec.BINARY, false),
    STREAMING_JSON("application/connect+json", Codec.JSON, true),
    STREAMING_BINARY("application/connect+proto", Codec.BINARY, true);

    private static final Pattern CHARSET = Pattern.compile("\\s*;\\s*charset=\"?utf-8\"?$");

    final String mediaType;
    final Codec codec;
    final boolean streaming;

    Wire(String mediaType, Codec codec, boolean streaming) {
        this.mediaType = mediaType;
        this.codec = codec;
        this.streaming = streaming;
    }

    static @Nullable Wire of(@Nullable String contentType) {
        String bare = CHARSET.matcher(requireNonNullElse(contentType, "").toLowerCase(Locale.ROOT))
                .replaceFirst("");
        return Stream.of(values())
                .filter(wire -> wire.mediaType.equals(bare))
                .findFirst()
                .orElse(null);
    }

    static List<String> mediaTypes(boolean streaming) {
        return Stream.of(values())
                .filter(wire -> wire.streaming == streaming)
                .map(wire -> wire.mediaType)
                .toList();
    }
}
