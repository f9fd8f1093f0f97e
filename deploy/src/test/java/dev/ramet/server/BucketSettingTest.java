package dev.ramet.server;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;

class BucketSettingTest {
    @Test
    void aBucketIsRefusedWhereSudoWouldKeepItFromHostd() {
        Settings settings = new Settings(Map.of("RAMET_BUCKET", "s3://name"));

        assertThatThrownBy(() -> settings.checkBucket(false)).hasMessageContaining("run 'up' as root");
        assertThatCode(() -> settings.checkBucket(true)).doesNotThrowAnyException();
    }
}
