package dev.ramet.hostd.guest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Bytes;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FramingTest {
    @Test
    void aShortMessageIsOneSealedFragment() {
        assertThat(HexFormat.of().formatHex(Framing.encode(new byte[] {1, 2}))).isEqualTo("f200020102fe");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 4091, 4092, 4093, 8184, Framing.MAX_MESSAGE_BYTES})
    void aMessageComesBackAfterStaleBytesThatAlmostHoldTheNonce(int length) throws IOException {
        Random random = new Random(length);
        byte[] message = new byte[length];
        byte[] nonce = new byte[Framing.NONCE_BYTES];
        random.nextBytes(message);
        random.nextBytes(nonce);
        DataInputStream input = stream(message, Arrays.copyOf(nonce, 15), nonce, Framing.encode(message));

        Framing.skipPast(nonce, input);

        assertThat(Framing.readMessage(input).toByteArray()).isEqualTo(message);
        assertThat(input.available()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"000001aafe, malformed", "f21000aafe, malformed", "f20001aa00, unsealed", "f10000fe, malformed"})
    void aBadFragmentIsRefused(String hex, String cause) {
        assertThatThrownBy(() -> Framing.readMessage(stream(HexFormat.of().parseHex(hex))))
                .hasMessageContaining(cause);
    }

    @Test
    void anEndlessMessageOrPreambleIsRefused() {
        byte[] nonce = new byte[Framing.NONCE_BYTES];
        nonce[0] = 1;
        assertThatThrownBy(() -> Framing.readMessage(stream(Framing.encode(new byte[Framing.MAX_MESSAGE_BYTES + 1]))))
                .hasMessageContaining("over 2097152 bytes");
        assertThatThrownBy(() -> Framing.skipPast(nonce, stream(new byte[17 << 20], nonce)))
                .hasMessageContaining("without the nonce");
    }

    private static DataInputStream stream(byte[]... parts) {
        return new DataInputStream(new ByteArrayInputStream(Bytes.concat(parts)));
    }
}
