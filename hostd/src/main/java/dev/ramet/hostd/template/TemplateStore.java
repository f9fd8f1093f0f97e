package dev.ramet.hostd.template;

import static dev.ramet.hostd.capture.CaptureRecord.SYSTEM_TENANT;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.ImageBatch;
import dev.ramet.hostd.capture.CaptureFiles;
import dev.ramet.hostd.storage.Folders;
import dev.ramet.hostd.storage.RecordFiles;
import dev.ramet.pager.HostMemory;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.Room;
import dev.ramet.pager.layout.MemoryMapFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Built templates on disk. Each is a directory and two images, for its disk and its memory. */
final class TemplateStore {
    private static final Logger LOG = LoggerFactory.getLogger(TemplateStore.class);
    private static final String RECORD = "template.json";
    private static final String DEVICES = "devices";
    private static final String MAP = "map";

    private final Path directory;
    private final BlockStore blocks;
    private final HostMemory memory;

    TemplateStore(Path directory, BlockStore blocks, HostMemory memory) {
        this.directory = directory;
        this.blocks = blocks;
        this.memory = memory;
    }

    static List<String> imageIds(String id) {
        return List.of(id, memoryImageId(id));
    }

    private static String memoryImageId(String id) {
        return id + "-memory";
    }

    List<String> ids() throws IOException {
        return Folders.namesIn(directory);
    }

    List<String> oldestFirst(List<String> ids) {
        return ids.stream()
                .sorted(Comparator.comparingLong(
                        id -> directory.resolve(id).toFile().lastModified()))
                .toList();
    }

    /** Empty unless the template was stored whole, and no read has found it damaged. */
    Optional<TemplateRecord> find(String id) {
        Path file = directory.resolve(id).resolve(RECORD);
        if (!Files.exists(file) || !imageIds(id).stream().allMatch(blocks::isIntact)) {
            return Optional.empty();
        }
        try {
            return Optional.of(RecordFiles.read(file, TemplateRecord.class));
        } catch (IOException e) {
            LOG.warn("Template {} must be built again: {}", id, e.getMessage());
            return Optional.empty();
        }
    }

    /** The capture's disk image already has the template's id. */
    void save(TemplateRecord template, CaptureFiles capture) throws IOException {
        // As chunks, which every tenant's snapshots then refer to.
        try (ImageBatch batch = blocks.newBatch(SYSTEM_TENANT)) {
            batch.addSealed(template.id(), template.id());
            batch.commit();
        }
        Path home = Files.createDirectories(directory.resolve(template.id()));
        LayerStack stack = memory.open(capture.layers());
        memory.saveTemplate(stack, memoryImageId(template.id()));
        Folders.sync(
                Files.copy(capture.deviceState(), home.resolve(DEVICES)),
                Files.write(home.resolve(MAP), MemoryMapFormat.encode(stack.map())),
                home);
        RecordFiles.write(home.resolve(RECORD), template);
        Folders.sync(home.resolve(RECORD), home, directory);
    }

    void load(String id, CaptureFiles into, Room room) throws IOException {
        Path home = directory.resolve(id);
        Files.copy(home.resolve(DEVICES), into.deviceState());
        memory.loadTemplate(memoryImageId(id), MemoryMapFormat.read(home.resolve(MAP)), into.layers(), room);
    }

    void delete(String id) throws IOException {
        Folders.delete(directory.resolve(id));
        for (String imageId : imageIds(id)) {
            blocks.deleteImage(imageId);
        }
    }
}
