package dev.ramet.blockstore.manifest;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.chunk.ChunkRef;
import dev.ramet.blockstore.chunk.ChunkWriter;
import dev.ramet.blockstore.chunk.Packs;
import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Copies the nodes of manifests from the bucket into local packs, and leaves the data there. So collecting, measuring
 * and saving never wait for the bucket. No sweep takes a node until this is closed.
 */
public final class TreeImport implements Closeable {
    /** Few enough for the smallest cache. */
    private static final int NODES_AT_ONCE = 1024;

    private final Packs packs;
    private final ChunkWriter tenant;
    private final ChunkWriter system;
    private final String scope;

    public TreeImport(Packs packs, String scope) {
        this.packs = packs;
        this.scope = scope;
        this.tenant = new ChunkWriter(packs, scope);
        this.system = new ChunkWriter(packs, ChunkRef.SYSTEM_SCOPE);
    }

    /** The nodes are durable on return. */
    public void copy(List<String> manifests, Task checkpoint) throws IOException {
        List<ChunkRef> level = new ArrayList<>();
        for (String manifest : manifests) {
            if (!manifest.matches("|(%s|%s):[0-9a-f]{64}".formatted(scope, ChunkRef.SYSTEM_SCOPE))) {
                throw new DamagedDataException("a snapshot of " + scope + " cannot have the manifest " + manifest);
            }
            TreeManifest.rootOf(manifest).ifPresent(level::add);
        }
        while (!level.isEmpty()) {
            Set<ChunkRef> beneath = new LinkedHashSet<>();
            for (int from = 0; from < level.size(); from += NODES_AT_ONCE) {
                checkpoint.run();
                copyNodes(level.subList(from, Math.min(level.size(), from + NODES_AT_ONCE)), beneath);
            }
            level = new ArrayList<>(beneath);
        }
        List<Task> syncs = new ArrayList<>(tenant.finish());
        syncs.addAll(system.finish());
        Parallel.sync(syncs);
    }

    private void copyNodes(List<ChunkRef> nodes, Set<ChunkRef> beneath) throws IOException {
        packs.prefetch(nodes);
        for (ChunkRef chunk : nodes) {
            byte[] content = packs.read(chunk);
            (chunk.isSystem() ? system : tenant).put(content);
            Node node = Node.decode(chunk, content);
            if (node.level() > 0) {
                node.links().forEach(link -> beneath.add(link.chunk()));
            }
        }
    }

    @Override
    public void close() throws IOException {
        try (system) {
            tenant.close();
        }
    }
}
