package dev.ramet.blockstore.chunk;

/** A chunk's name, with the scope that is needed to verify it. */
public record ChunkRef(String scope, ChunkId id) {
    /** The one scope whose chunks an image of any other may refer to. */
    public static final String SYSTEM_SCOPE = "system";

    public boolean isSystem() {
        return scope.equals(SYSTEM_SCOPE);
    }
}
