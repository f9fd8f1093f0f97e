package dev.ramet.pager;

import dev.ramet.pager.stored.Parts;
import dev.ramet.pager.stored.Recipe;
import java.io.IOException;
import java.util.List;

/** Guest memory in the block store. Its images stay until it is released, whatever becomes of its relatives. */
public final class SavedMemory {
    private final byte[] encoded;
    private final List<String> imageIds;
    private final Parts.Hold hold;
    private final long addedBytes;
    private boolean released;

    SavedMemory(byte[] encoded, Recipe recipe, Parts.Hold hold, long addedBytes) {
        this.encoded = encoded;
        this.imageIds = recipe.imageIds();
        this.hold = hold;
        this.addedBytes = addedBytes;
    }

    /** What {@link HostMemory#retain} takes after a restart. */
    public byte[] encode() {
        return encoded.clone();
    }

    /** The images that hold it, which its relatives may share. */
    public List<String> imageIds() {
        return imageIds;
    }

    /** What the save added to its scope beside the caller's batch; 0 for memory that was retained. */
    public long addedBytes() {
        return addedBytes;
    }

    /** Deletes the images that nothing else holds, so the encoded form must be durably gone. Twice is fine. */
    public synchronized void release() {
        released = true;
        hold.close();
    }

    synchronized Parts.Hold holdAgain(Parts parts, Recipe recipe) throws IOException {
        if (released) {
            throw new IOException("the saved memory has been released");
        }
        return parts.hold(recipe);
    }
}
