package dev.ramet.pager.stored;

import dev.ramet.pager.layout.LayerId;
import java.util.HexFormat;

/** Names an image that holds some pages of one layer. */
public record PartId(LayerId layer, long serial) {
    static final String IMAGE_PREFIX = "layer-";

    String imageId() {
        return IMAGE_PREFIX + HexFormat.of().toHexDigits(layer.value()) + "-"
                + HexFormat.of().toHexDigits(serial);
    }
}
