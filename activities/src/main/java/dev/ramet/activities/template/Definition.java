package dev.ramet.activities.template;

import dev.ramet.activities.admission.Shape;
import dev.ramet.activities.catalog.NetworkChange;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a build is to do, checked. It is stored and digested as JSON. One of the three sources is set.
 *
 * @param registrySecretIds by registry, each a secret "USER:PASSWORD"
 */
public record Definition(
        String name,
        @Nullable String dockerfile,
        @Nullable String contextArtifactId,
        @Nullable String image,
        @Nullable String imageArtifactId,
        Map<String, String> buildArgs,
        @Nullable String target,
        Map<String, String> registrySecretIds,
        @Nullable List<String> start,
        @Nullable List<String> ready,
        long readyTimeoutMillis,
        @Nullable Integer vcpus,
        @Nullable Integer memoryMib,
        @Nullable Integer diskMib,
        boolean noCache,
        long timeoutMillis,
        NetworkChange network) {
    static final int FORMAT_VERSION = 1;

    Shape shape(String template) {
        return Shape.of(template, vcpus, memoryMib, diskMib);
    }
}
