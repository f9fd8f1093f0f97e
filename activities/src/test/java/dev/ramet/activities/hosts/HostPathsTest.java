package dev.ramet.activities.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostPathsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            chunk 1f in /srv/ramet/host/blocks/acme/3.pack is corrupt: its hash differs | chunk 1f in [path] is corrupt: its hash differs
            /a/b.tmp -> /a/b: No space left on device                                   | [path] -> [path]: No space left on device
            cannot write '/home/My Data/.ramet/x' (Input/output error)                  | cannot write '[path]' (Input/output error)
            /srv/x: Input/output error                                                  | [path]: Input/output error
            I/O failed for 203.0.113.0/24 at http://one.test/a                          | I/O failed for 203.0.113.0/24 at http://one.test/a
            """)
    void pathsGoAndTheCauseStays(String reported, String shown) {
        assertThat(HostPaths.hide(reported)).isEqualTo(shown);
    }
}
