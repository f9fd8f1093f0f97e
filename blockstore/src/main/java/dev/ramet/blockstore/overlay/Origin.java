package dev.ramet.blockstore.overlay;

/** Where a block's content is. */
sealed interface Origin extends BlockMap.Slot permits Origin.Fixed, Overlay {
    enum Fixed implements Origin {
        /** In the chunks beneath every overlay. */
        BASE,
        /** Nowhere: the block was zeroed. */
        ZEROS
    }
}
