package dev.ramet.blockstore.chunk;

import java.util.BitSet;
import java.util.List;

/** Which chunks of a pack a sweep has found to be needed. */
final class PackUse {
    private final Pack pack;
    private final boolean idle;
    private final BitSet needed = new BitSet();
    private long neededBytes;
    private String scope = "";

    /** An idle pack existed when the sweep began, and no batch was using it. Only such a pack can be given up. */
    PackUse(Pack pack, boolean idle) {
        this.pack = pack;
        this.idle = idle;
    }

    Pack pack() {
        return pack;
    }

    boolean isIdle() {
        return idle;
    }

    /** Empty until a chunk is needed. The first format of pack does not record it. */
    String scope() {
        return scope;
    }

    void need(int number, String chunkScope) {
        needed.set(number);
        neededBytes += pack.index().entry(number).storedBytes();
        scope = chunkScope;
    }

    boolean needs(int number) {
        return needed.get(number);
    }

    List<Copy> neededCopies() {
        return needed.stream().mapToObj(number -> new Copy(pack, number)).toList();
    }

    int neededChunks() {
        return needed.cardinality();
    }

    long neededBytes() {
        return neededBytes;
    }

    int garbageChunks() {
        return pack.index().size() - neededChunks();
    }
}
