package dev.ramet.pager.stored;

import dev.ramet.pager.layout.MemoryMap;
import java.util.List;

/** What saved memory is made of: its map, and parts that together hold every page that the map sees. */
public record Recipe(String scope, MemoryMap map, List<PartId> parts) {
    public Recipe {
        parts = List.copyOf(parts);
    }

    public List<String> imageIds() {
        return parts.stream().map(PartId::imageId).toList();
    }
}
