package dev.ramet.activities.template.archive;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Operation.Kind;
import dev.ramet.activities.identity.Ids;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.jspecify.annotations.Nullable;

/** The files that came with a Dockerfile, as a tar archive that is read again for each {@code COPY}. */
public final class BuildContext implements FileTree {
    private static final int MAX_ENTRIES = 200_000;
    private static final int MAX_NAME_CHARS = 32 * 1024 * 1024;
    private static final int MAX_SYMLINKS = 40;
    private static final Item IMPLIED_FOLDER = new Item(-1, true, null, "");

    private final Supplier<InputStream> archive;
    private final NavigableMap<String, Item> items = new TreeMap<>(Map.of("/", IMPLIED_FOLDER));
    private int entryCount;
    private long nameChars;

    /** {@code digest} leaves out times and owners, which differ between two checkouts of the same files. */
    private record Item(
            int position, boolean isFolder, @Nullable String linkTarget, String digest) {}

    public BuildContext(Supplier<InputStream> archive) throws IOException {
        this.archive = archive;
        forEach((entry, content) -> {
            index(entry, content);
            return true;
        });
    }

    @Override
    public Kind kindOf(String path) {
        Item item = items.get(followed(path));
        if (item == null) {
            return Kind.MISSING;
        }
        return item.isFolder() ? Kind.FOLDER : Kind.FILE;
    }

    @Override
    public List<String> namesIn(String folder) {
        String real = followed(folder);
        int start = PosixPaths.prefixOf(real).length();
        return below(real).keySet().stream()
                .map(path -> path.substring(start))
                .filter(name -> !name.contains("/"))
                .toList();
    }

    @Override
    public void read(String path, Reader reader) throws IOException {
        String root = followed(path);
        String prefix = PosixPaths.prefixOf(root);
        int last = treeAt(root).values().stream().mapToInt(Item::position).max().orElse(-1);
        AtomicInteger position = new AtomicInteger();
        forEach((entry, content) -> {
            String found = PosixPaths.resolve("/", entry.getName());
            if (found.equals(root) || found.startsWith(prefix)) {
                entry.setIds(0, 0);
                reader.read(found.equals(root) ? "" : found.substring(prefix.length()), entry, content);
            }
            return position.getAndIncrement() < last;
        });
    }

    /** Changes with anything that a copy of this path would bring. */
    public String digestOf(String path) {
        String root = followed(path);
        String digest = path;
        for (Map.Entry<String, Item> each : treeAt(root).entrySet()) {
            digest = Ids.digest(digest, each.getKey(), each.getValue().digest());
        }
        return digest;
    }

    private void index(TarArchiveEntry entry, InputStream content) throws IOException {
        String path = PosixPaths.resolve("/", entry.getName());
        if (!entry.isDirectory() && !entry.isSymbolicLink() && !Tars.isRegular(entry)) {
            throw new IOException(ProblemException.quote(path)
                    + " is a hard link or a device; pack the context with tar --hard-dereference");
        }
        String target = entry.isSymbolicLink() ? entry.getLinkName() : null;
        String digest = Ids.digest(
                "%c%o".formatted((char) entry.getLinkFlag(), entry.getMode()),
                entry.getLinkName(),
                DigestUtils.sha256Hex(content));
        add(path, new Item(entryCount, entry.isDirectory(), target, digest));
        entryCount++;
        for (String folder = PosixPaths.folderOf(path);
                !items.containsKey(folder);
                folder = PosixPaths.folderOf(folder)) {
            add(folder, IMPLIED_FOLDER);
        }
    }

    private void add(String path, Item item) throws IOException {
        items.put(path, item);
        nameChars += path.length() + requireNonNullElse(item.linkTarget(), "").length();
        if (Math.max(items.size(), entryCount) > MAX_ENTRIES || nameChars > MAX_NAME_CHARS) {
            throw new IOException("it has more than %d entries or %d MiB of names; leave some out with .dockerignore"
                    .formatted(MAX_ENTRIES, MAX_NAME_CHARS >> 20));
        }
    }

    /** A symlink leads nowhere but into the context. */
    private String followed(String path) {
        Deque<String> left = new ArrayDeque<>(PosixPaths.names(path));
        String real = "/";
        int symlinks = 0;
        while (!left.isEmpty()) {
            String next = PosixPaths.resolve(real, left.remove());
            String target = items.getOrDefault(next, IMPLIED_FOLDER).linkTarget();
            if (target == null) {
                real = next;
            } else if (++symlinks > MAX_SYMLINKS) {
                throw new IllegalArgumentException(ProblemException.quote(path) + " is a loop of symlinks");
            } else {
                real = target.startsWith("/") ? "/" : real;
                PosixPaths.names(target).reversed().forEach(left::push);
            }
        }
        return real;
    }

    private NavigableMap<String, Item> below(String folder) {
        String prefix = PosixPaths.prefixOf(folder);
        // '0' is the character after '/'.
        return items.subMap(prefix, false, prefix.substring(0, prefix.length() - 1) + '0', false);
    }

    private Map<String, Item> treeAt(String root) {
        Map<String, Item> tree = new TreeMap<>(below(root));
        tree.put(root, items.getOrDefault(root, IMPLIED_FOLDER));
        return tree;
    }

    private void forEach(Tars.Visitor visitor) throws IOException {
        try (InputStream stored = archive.get();
                InputStream plain = Tars.decompressed(stored)) {
            Tars.forEach(plain, visitor);
        }
    }
}
