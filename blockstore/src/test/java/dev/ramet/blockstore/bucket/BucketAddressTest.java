package dev.ramet.blockstore.bucket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BucketAddressTest {
    @ParameterizedTest
    @CsvSource({"s3://abc,'',s3://abc", "s3://abc/,'',s3://abc", "s3://a.b-c/x/y_1/,x/y_1/,s3://a.b-c/x/y_1"})
    void spellingsOfOneBucketAgree(String given, String prefix, String url) throws IOException {
        BucketAddress address = BucketAddress.parse(given, "", "here");

        assertThat(address.prefix()).isEqualTo(prefix);
        assertThat(address.url()).isEqualTo(url);
    }

    @ParameterizedTest
    @CsvSource({
        "abc,''",
        "s3://ABC,''",
        "s3://abc//x,''",
        "s3://abc/../x,''",
        "s3://abc,localhost:1",
        "s3://abc,ftp://x"
    })
    void aBadAddressIsQuoted(String url, String endpoint) {
        assertThatThrownBy(() -> BucketAddress.parse(url, endpoint, "here"))
                .hasMessageEndingWith("not " + (endpoint.isEmpty() ? url : endpoint));
    }

    @Test
    void withoutCredentialsItDoesNotTurnToInstanceMetadata() {
        assertThatThrownBy(() -> S3Clients.credentialsFrom(Map.of())).hasMessageContaining("AWS_ACCESS_KEY_ID");
    }
}
