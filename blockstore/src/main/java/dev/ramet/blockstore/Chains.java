package dev.ramet.blockstore;

import dev.ramet.blockstore.file.Task;
import dev.ramet.blockstore.manifest.ChunkedImage;
import dev.ramet.blockstore.overlay.Shortening;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps chains of overlays short. This only saves room and time, so a failure is logged and changes nothing. */
final class Chains {
    private static final Logger LOG = LoggerFactory.getLogger(Chains.class);

    private final StoreParts store;

    Chains(StoreParts store) {
        this.store = store;
    }

    /** Moves all that has this overlay onto durable chunks, which hold the image of which it is the top. */
    void moveOnto(ChunkedImage stored, String overlayName) {
        // Disks first, so that whatever they seal meanwhile is either moved already or listed for the second pass.
        for (Namespace<? extends Volume> volumes : List.of(store.disks(), store.images())) {
            for (Volume volume : volumes.intact()) {
                if (volume.outline().hasOverlay(overlayName)) {
                    attempt(() -> volume.reshape(content -> content.movedOnto(stored, overlayName)));
                }
            }
        }
    }

    /** Drops the hidden overlays of the disks that have this one. It copies nothing. */
    void pruneUsersOf(String overlayName) {
        List<StoredDisk> users = store.disks().intact().stream()
                .filter(disk -> disk.outline().hasOverlay(overlayName))
                .toList();
        users.forEach(disk -> shorten(disk, false));
    }

    /** Drops the hidden overlays of every disk, and merges the small ones of a long chain. */
    void shortenAll(Task checkpoint) throws IOException {
        for (StoredDisk disk : store.disks().intact()) {
            checkpoint.run();
            shorten(disk, true);
        }
    }

    private void shorten(StoredDisk disk, boolean mayCopy) {
        if (!Shortening.mayHelp(disk.outline())) {
            return;
        }
        attempt(() -> {
            Set<String> staying = topsOfImages();
            try (Shortening plan = disk.inspect(content -> new Shortening(content, staying, mayCopy))) {
                plan.prepare(store.overlays());
                disk.reshape(plan::applyTo);
            }
        });
    }

    /** Their files stay in any case, and by them a flush and a batch find what descends from an image. */
    private Set<String> topsOfImages() {
        return store.images().intact().stream()
                .map(image -> image.outline().topName())
                .collect(Collectors.toSet());
    }

    private static void attempt(Task task) {
        try {
            task.run();
        } catch (IOException e) {
            LOG.warn("Leaving a chain of overlays as it is: {}", e.toString());
        }
    }
}
