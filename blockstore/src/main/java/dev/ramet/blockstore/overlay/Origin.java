package dev.ramet.blockstore.overlay;

import org.jspecify.annotations.Nullable;

/** Where a block's content is. */
sealed interface Origin extends BlockMap.Slot permits Origin.Base, Origin.Zeroed, Overlay {
    /** In the chunks beneath every overlay. */
    enum Base implements Origin {
        CHUNKS
    }

    /** Nowhere: this overlay's log says that the block is zeros. */
    record Zeroed(Overlay by) implements Origin {}

    /** The overlay that the block depends on, if any. */
    default @Nullable Overlay overlay() {
        return switch (this) {
            case Base _ -> null;
            case Zeroed zeroed -> zeroed.by();
            case Overlay overlay -> overlay;
        };
    }
}
