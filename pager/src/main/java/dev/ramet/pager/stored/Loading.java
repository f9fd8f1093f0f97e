package dev.ramet.pager.stored;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.pager.layer.LayerWriter;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.layout.Placement;
import dev.ramet.pager.stored.Parts.Shelf;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reads pages of a layer back from the store. */
public final class Loading {
    private Loading() {}

    /** Any part of the layer will do, so one that a later save stored again stands in for a damaged one. */
    public static void refill(Parts parts, String scope, LayerId layer, PageSet pages, Path layerFile)
            throws IOException {
        PageSet lacking = pages;
        List<DamagedDataException> damage = new ArrayList<>();
        try (Parts.Hold hold = parts.newHold()) {
            for (Part part : hold.addAll(Shelf.of(scope, layer))) {
                try {
                    List<Placement> found = part.layout().locate(lacking);
                    if (!found.isEmpty()) {
                        LayerWriter.unpack(part.image(), found, PartLayout.CHUNK_PAGES, layerFile);
                        lacking = lacking.minus(part.layout().pages());
                    }
                } catch (DamagedDataException e) {
                    damage.add(e);
                }
                if (lacking.isEmpty()) {
                    return;
                }
            }
        }
        throw damage.isEmpty()
                ? new DamagedDataException(
                        "the store lacks %d pages of %s".formatted(lacking.pages(), layer.fileName()))
                : damage.getFirst();
    }
}
