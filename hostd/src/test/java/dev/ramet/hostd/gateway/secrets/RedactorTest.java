package dev.ramet.hostd.gateway.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedactorTest {
    private static final String VALUE = "sk-a/b\"c d+0123456789";
    private final List<Swap> swaps = Swap.of(VALUE, "PLACEHOLDER").echoes().toList();
    private final Redactor redactor = new Redactor(() -> swaps);

    @Test
    void replacesAValueWhereverThePiecesAreCut() {
        String text = "sk-sk-" + VALUE + VALUE + "\nsk-a/" + VALUE + "sk-a";
        for (int first = 0; first <= text.length(); first++) {
            for (int second = first; second <= text.length(); second++) {
                assertThat(pass(text.substring(0, first), false)
                                + pass(text.substring(first, second), false)
                                + pass(text.substring(second), true))
                        .isEqualTo(text.replace(VALUE, "PLACEHOLDER"));
            }
        }
    }

    @Test
    void holdsBackOnlyWhatMayBeginAValue() {
        assertThat(pass("a token", false)).isEqualTo("a token");
        assertThat(pass("data: sk-\n\n", false)).isEqualTo("data: sk-\n\n");
        assertThat(pass("then sk", false)).isEqualTo("then ");
        assertThat(pass("y", false)).isEqualTo("sky");
    }

    @Test
    void holdsARightGuessAndAWrongOneAlike() {
        for (String guess : List.of("sk-a/b", "sk-a/x", "sk-xxx")) {
            assertThat(pass("." + guess, false)).isEqualTo(".");
            assertThat(pass("", true)).isEqualTo(guess);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "sk-a/b\\\"c d+0123456789",
                "sk-a\\/b\\\"c d+0123456789",
                "sk-a%2Fb%22c%20d%2B0123456789",
                "sk-a%2Fb%22c+d%2B0123456789"
            })
    void knowsAValueInJsonAndInUrls(String echo) {
        assertThat(pass("<" + echo + ">", true)).isEqualTo("<PLACEHOLDER>");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a", "a:", "ab:", "abc:"})
    void knowsAValueInBase64AtAnyOffset(String before) {
        String echo = Base64.getEncoder().encodeToString((before + VALUE + "end").getBytes(ISO_8859_1));
        assertThat(pass(echo, true)).doesNotContain(echo.substring(8, 16), echo.substring(16, 24));
    }

    @Test
    void prefersTheLongerOfTwoValuesThatBeginAlike() {
        Redactor two = new Redactor(() -> List.of(new Swap("abcdefgh", "SHORT"), new Swap("abcdefgh-more", "LONG")));
        assertThat(two.pass("abcdefgh".getBytes(ISO_8859_1), false)).isEmpty();
        assertThat(two.pass("-more abcdefgh".getBytes(ISO_8859_1), true))
                .asString(ISO_8859_1)
                .isEqualTo("LONG SHORT");
    }

    private String pass(String piece, boolean last) {
        return new String(redactor.pass(piece.getBytes(ISO_8859_1), last), ISO_8859_1);
    }
}
