package dev.ramet.hostd.template;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.HostException.Kind;
import dev.ramet.hostd.machine.Machines;
import dev.ramet.hostd.template.GuestImages.Recipe;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.VmmIdentity;
import dev.ramet.pager.HostMemory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Templates, each built once for each size, kept on disk, and loaded into memory as a capture when it is used. */
public final class Templates {
    private static final Logger LOG = LoggerFactory.getLogger(Templates.class);
    private static final int MAX_LOADED = 8;
    private static final int MAX_STORED = 32;

    private final List<Recipe> recipes;
    private final VmmIdentity vmm;
    private final Captures captures;
    private final MemoryBudget budget;
    private final TemplateStore store;
    private final TemplateBuilder builder;
    private final Lock buildLock = new ReentrantLock(true);
    private final LinkedHashSet<String> loadedOldestFirst = new LinkedHashSet<>();

    public Templates(
            GuestImages images,
            Path directory,
            Machines machines,
            BlockStore blocks,
            HostMemory memory,
            Captures captures,
            MemoryBudget budget) {
        this.recipes = images.recipes();
        this.vmm = machines.vmmIdentity();
        this.captures = captures;
        this.budget = budget;
        this.store = new TemplateStore(directory, blocks, memory);
        this.builder = new TemplateBuilder(machines, blocks, memory, store, budget, images.bootFiles());
    }

    public static boolean isTemplateId(String id) {
        return id.startsWith(TemplateRecord.ID_PREFIX);
    }

    public List<Recipe> recipes() {
        return recipes;
    }

    /** Deletes the templates of other recipes, agents or VMMs, and returns the images that the rest need. */
    public synchronized Set<String> dropOutdated() throws IOException {
        Set<String> needed =
                new HashSet<>(recipes.stream().map(Recipe::rootImageId).toList());
        for (String id : store.ids()) {
            if (store.find(id).filter(this::isCurrent).isPresent()) {
                needed.addAll(TemplateStore.imageIds(id));
            } else {
                store.delete(id);
            }
        }
        for (String id : captures.ids()) {
            if (isTemplateId(id) && needed.contains(id)) {
                loadedOldestFirst.add(id);
            } else if (isTemplateId(id)) {
                captures.delete(id);
            }
        }
        return needed;
    }

    private boolean isCurrent(TemplateRecord template) {
        return template.vmm().equals(vmm)
                && recipes.stream().anyMatch(recipe -> recipe.fingerprint().equals(template.fingerprint()));
    }

    /** The template's capture id, if it has been built. */
    public Optional<String> find(String name, MachineSize size) {
        return store.find(recordFor(recipe(name), size).id()).map(TemplateRecord::id);
    }

    /** Builds take turns: each keeps a core busy, and a second caller for the same one finds it done. */
    public String build(String name, MachineSize size) throws IOException {
        Recipe recipe = recipe(name);
        TemplateRecord template = recordFor(recipe, size);
        buildLock.lock();
        try {
            if (store.find(template.id()).isEmpty()) {
                LOG.info("Building template {} with {}", name, size);
                // The memory of an earlier build must never meet the new one's disk.
                captures.delete(template.id());
                captures.awaitHolders(template.id());
                builder.build(recipe, template);
                evictBeyondLimit();
                LOG.info("Built template {} as {}", name, template.id());
            }
            return template.id();
        } finally {
            buildLock.unlock();
        }
    }

    /** Any size can be asked for, and each is stored. One that is dropped is built again when it is wanted. */
    private synchronized void evictBeyondLimit() throws IOException {
        List<String> unloaded = new ArrayList<>(store.ids());
        int surplus = unloaded.size() - MAX_STORED;
        if (surplus > 0) {
            unloaded.removeAll(loadedOldestFirst);
            for (String id : store.oldestFirst(unloaded).subList(0, surplus)) {
                store.delete(id);
            }
        }
    }

    /** Loads the template if need be. The ones used least lately make room; their sandboxes keep their pages. */
    public synchronized Captures.Held hold(String id) throws IOException {
        if (!captures.exists(id)) {
            load(id);
        }
        loadedOldestFirst.addLast(id);
        if (loadedOldestFirst.size() > MAX_LOADED) {
            captures.delete(loadedOldestFirst.removeFirst());
        }
        return captures.hold(id);
    }

    private void load(String id) throws IOException {
        TemplateRecord template =
                store.find(id).orElseThrow(() -> new HostException(Kind.NOT_FOUND, "this host has no template " + id));
        try (MemoryBudget.Claim room = budget.newClaimForSnapshot()) {
            captures.create(id, template.captureRecord(), into -> store.load(id, into, room));
        } catch (IOException e) {
            if (HostException.isOutOfSpace(e)) {
                throw e;
            }
            store.delete(id);
            throw new IOException("its template is damaged, and will be built again: " + e.getMessage(), e);
        }
    }

    private Recipe recipe(String name) {
        return recipes.stream()
                .filter(recipe -> recipe.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new HostException(
                        Kind.INVALID,
                        "there is no template \"%s\"; the templates are %s"
                                .formatted(
                                        name,
                                        String.join(
                                                ", ",
                                                recipes.stream()
                                                        .map(Recipe::name)
                                                        .toList()))));
    }

    private TemplateRecord recordFor(Recipe recipe, MachineSize size) {
        budget.checkCanEverHold(size);
        if (size.diskMib() < recipe.minDiskMib()) {
            throw new HostException(
                    Kind.INVALID,
                    "disk_mib is %d, but template %s needs at least %d"
                            .formatted(size.diskMib(), recipe.name(), recipe.minDiskMib()));
        }
        return new TemplateRecord(recipe.fingerprint(), vmm, size);
    }
}
