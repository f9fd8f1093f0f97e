package dev.ramet.hostd.gateway.relay;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.ramet.hostd.gateway.http.Filter;

/** Overwrites the sandbox tokens in api's JSON, which would otherwise live on in every snapshot and fork of the guest. */
final class TokenMask implements Filter {
    /** Within a JSON string its quotes would be escaped, so a command's output never matches. */
    private static final byte[] START = "\"token\":\"rst".getBytes(US_ASCII);

    private int matched;

    @Override
    public byte[] pass(byte[] piece, boolean last) {
        for (int index = 0; index < piece.length; index++) {
            byte next = piece[index];
            if (matched == START.length && next != '"') {
                piece[index] = 'x';
            } else if (matched < START.length && next == START[matched]) {
                matched++;
            } else {
                matched = next == '"' ? 1 : 0;
            }
        }
        matched = last ? 0 : matched;
        return piece;
    }

    @Override
    public byte[] passAside(byte[] whole) {
        return new TokenMask().pass(whole, true);
    }
}
