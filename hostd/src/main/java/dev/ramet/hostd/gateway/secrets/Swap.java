package dev.ramet.hostd.gateway.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.Base64;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Text that the guest must not see, and what it sees instead. Both have one character for each byte, as headers do. */
public record Swap(String hidden, String shown) {
    private static final List<UnaryOperator<String>> ENCODINGS = List.of(
            text -> text,
            Swap::json,
            text -> json(text).replace("/", "\\/"),
            text -> URLEncoder.encode(text, ISO_8859_1),
            text -> URLEncoder.encode(text, ISO_8859_1).replace("+", "%20"),
            text -> base64Within(text, 0),
            text -> base64Within(text, 1),
            text -> base64Within(text, 2));

    public static Swap of(String hidden, String shown) {
        return new Swap(new String(hidden.getBytes(UTF_8), ISO_8859_1), new String(shown.getBytes(UTF_8), ISO_8859_1));
    }

    /** This swap as it is, and in the encodings in which servers commonly echo a header. */
    public Stream<Swap> echoes() {
        return ENCODINGS.stream()
                .map(encoding -> new Swap(encoding.apply(hidden), encoding.apply(shown)))
                .filter(swap -> !swap.hidden().isEmpty())
                .distinct();
    }

    private static String json(String text) {
        return text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\t", "\\t");
    }

    /** The digits that depend on the text alone, when it is encoded after so many other bytes, as in Basic credentials. */
    private static String base64Within(String text, int bytesBefore) {
        String digits = Base64.getEncoder().encodeToString((" ".repeat(bytesBefore) + text).getBytes(ISO_8859_1));
        return digits.substring(Math.ceilDiv(bytesBefore * 8, 6), (bytesBefore + text.length()) * 8 / 6);
    }

    @Override
    public String toString() {
        return shown;
    }
}
