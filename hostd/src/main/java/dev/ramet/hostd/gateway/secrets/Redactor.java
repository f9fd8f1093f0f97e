package dev.ramet.hostd.gateway.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.ramet.hostd.gateway.http.Filter;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Replaces hidden texts in a stream, wherever its pieces are cut.
 *
 * <p>The end of a piece is held back if a hidden text could begin there. That is judged by the text's first three bytes
 * and its length alone: a guest that saw how much of an echoed guess was held could otherwise read a value byte by
 * byte. No hidden text has a line break, so a line is never held.
 */
public final class Redactor implements Filter {
    private static final int LEAD_BYTES = 3;

    private final Supplier<List<Swap>> swaps;
    private String held = "";

    /** The swaps are asked for with each piece, since a secret may change while a response streams. */
    public Redactor(Supplier<List<Swap>> swaps) {
        this.swaps = swaps;
    }

    /** Redacts the reason phrase and the headers' values, and drops a header whose name has a hidden text. */
    public void redact(HttpResponse response) {
        HttpResponseStatus status = response.status();
        response.setStatus(HttpResponseStatus.valueOf(status.code(), redact(status.reasonPhrase())));
        HttpHeaders headers = response.headers();
        List<Map.Entry<String, String>> received = headers.entries();
        headers.clear();
        for (Map.Entry<String, String> header : received) {
            if (redact(header.getKey()).equals(header.getKey())) {
                headers.add(header.getKey(), redact(header.getValue()));
            }
        }
    }

    private String redact(String whole) {
        StringBuilder out = new StringBuilder();
        scan(whole, true, out);
        return out.toString();
    }

    @Override
    public byte[] passAside(byte[] whole) {
        return redact(new String(whole, ISO_8859_1)).getBytes(ISO_8859_1);
    }

    @Override
    public byte[] pass(byte[] piece, boolean last) {
        String text = held + new String(piece, ISO_8859_1);
        StringBuilder out = new StringBuilder(text.length());
        held = text.substring(scan(text, last, out));
        return out.toString().getBytes(ISO_8859_1);
    }

    /** Takes the leftmost match first, and the longest of those. Returns where what must be held begins. */
    private int scan(String text, boolean last, StringBuilder out) {
        List<Swap> current = swaps.get();
        int[] next =
                current.stream().mapToInt(swap -> find(text, swap.hidden(), 0)).toArray();
        int position = 0;
        int hold = -1;
        while (true) {
            if (hold < position) {
                hold = last ? text.length() : holdFrom(text, position, current);
            }
            int best = -1;
            for (int index = 0; index < next.length; index++) {
                if (next[index] < position) {
                    next[index] = find(text, current.get(index).hidden(), position);
                }
                if (next[index] < hold && (best < 0 || precedes(next, current, index, best))) {
                    best = index;
                }
            }
            if (best < 0) {
                out.append(text, position, hold);
                return hold;
            }
            out.append(text, position, next[best]).append(current.get(best).shown());
            position = next[best] + current.get(best).hidden().length();
        }
    }

    private static boolean precedes(int[] starts, List<Swap> swaps, int one, int other) {
        return starts[one] == starts[other]
                ? swaps.get(one).hidden().length() > swaps.get(other).hidden().length()
                : starts[one] < starts[other];
    }

    private static int find(String text, String sought, int from) {
        int index = text.indexOf(sought, from);
        return index < 0 ? text.length() : index;
    }

    private static int holdFrom(String text, int position, List<Swap> swaps) {
        int lineStart = Math.max(position, text.lastIndexOf('\n') + 1);
        int hold = text.length();
        for (Swap swap : swaps) {
            String hidden = swap.hidden();
            for (int start = Math.max(lineStart, text.length() - hidden.length() + 1); start < hold; start++) {
                if (text.regionMatches(start, hidden, 0, Math.min(LEAD_BYTES, text.length() - start))) {
                    hold = start;
                }
            }
        }
        return hold;
    }
}
