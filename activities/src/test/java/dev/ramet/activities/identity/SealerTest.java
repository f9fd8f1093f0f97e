package dev.ramet.activities.identity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class SealerTest {
    private static final byte[] PLAIN = "a value".getBytes(UTF_8);

    private final Sealer sealer = sealerOf('a');

    @Test
    void aSealOpensOnlyUnderItsKeyAndContext() {
        String sealed = sealer.seal(PLAIN, "tenant", "row");

        assertThat(sealerOf('a').open(sealed, "tenant", "row")).isEqualTo(PLAIN);
        assertThat(sealer.seal(PLAIN, "tenant", "row")).isNotEqualTo(sealed);
        assertThatThrownBy(() -> sealerOf('b').open(sealed, "tenant", "row"))
                .isInstanceOf(Sealer.BrokenSealException.class);
        assertThatThrownBy(() -> sealer.open(sealed, "tenantr", "ow")).isInstanceOf(Sealer.BrokenSealException.class);
    }

    @Test
    void damageIsNoticed() {
        String sealed = sealer.seal(PLAIN);
        String flipped = sealed.substring(0, 20) + (sealed.charAt(20) == 'A' ? 'B' : 'A') + sealed.substring(21);

        for (String damaged : List.of(flipped, sealed.substring(0, 12), "v1.!", "v2" + sealed.substring(2), "")) {
            assertThatThrownBy(() -> sealer.open(damaged)).isInstanceOf(Sealer.BrokenSealException.class);
        }
    }

    /** Made with another implementation of HKDF, HMAC and AES-GCM. */
    @Test
    void theStoredFormatsStay() {
        assertThat(sealer.open("v1.BwcHBwcHBwcHBwcH67GyEhOOPTMPQuNDuQDBNBBQPmvSbng", "row"))
                .isEqualTo(PLAIN);
        assertThat(sealer.sign("row")).isEqualTo("42c21e501531ab52d1c68623ca7c157dbe66bf2376ce5bbf0e3d0b916c490cfa");
    }

    private static Sealer sealerOf(char filler) {
        return new Sealer(String.valueOf(filler).repeat(32).getBytes(UTF_8));
    }
}
