package dev.ramet.pager.stored;

import dev.ramet.pager.layout.LayerId;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names an image that holds some pages of one layer. */
public record PartId(LayerId layer, long serial) {
    private static final String IMAGE_PREFIX = "layer-";
    private static final Pattern IMAGE_ID = Pattern.compile(IMAGE_PREFIX + "([0-9a-f]{16})-([0-9a-f]{16})");
    private static final SecureRandom RANDOM = new SecureRandom();

    static PartId random(LayerId layer) {
        return new PartId(layer, RANDOM.nextLong());
    }

    /** Empty if the image is no part. */
    static Optional<PartId> ofImage(String imageId) {
        Matcher id = IMAGE_ID.matcher(imageId);
        return id.matches()
                ? Optional.of(new PartId(
                        new LayerId(HexFormat.fromHexDigitsToLong(id.group(1))),
                        HexFormat.fromHexDigitsToLong(id.group(2))))
                : Optional.empty();
    }

    String imageId() {
        return IMAGE_PREFIX + HexFormat.of().toHexDigits(layer.value()) + "-"
                + HexFormat.of().toHexDigits(serial);
    }
}
