package dev.ramet.blockstore;

import java.io.IOException;

/** A copy-on-write disk in a {@link BlockStore}. */
public interface Disk extends BlockDevice {
    /**
     * Makes the content at this instant a new image, without copying. The disk goes on.
     *
     * <p>The image survives the death of the process at once. It survives a restart of the host only after a {@link
     * #flush()} of this disk or of one made from the image; without that it is absent afterwards. A flush no longer
     * covers it once the disk has moved onto a later image that {@link ImageBatch#addSealed} stored.
     *
     * @throws IOException if the image exists
     */
    void seal(String imageId) throws IOException;
}
