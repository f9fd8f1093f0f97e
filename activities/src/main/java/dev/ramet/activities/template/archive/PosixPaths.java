package dev.ramet.activities.template.archive;

import com.google.common.base.Splitter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Paths of a guest or an archive, as text: the host's own rules and encoding have no part in them. */
public final class PosixPaths {
    private PosixPaths() {}

    /** Absolute and without dots. As in a root, there is no way above the top. */
    public static String resolve(String folder, String path) {
        Deque<String> kept = new ArrayDeque<>();
        for (String name : names(path.startsWith("/") ? path : folder + "/" + path)) {
            if (name.equals("..")) {
                kept.pollLast();
            } else if (!name.equals(".")) {
                kept.add(name);
            }
        }
        return "/" + String.join("/", kept);
    }

    public static List<String> names(String path) {
        return Splitter.on('/').omitEmptyStrings().splitToList(path);
    }

    public static String nameOf(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    public static String folderOf(String path) {
        return resolve(path, "..");
    }

    /** What the paths below this one start with. */
    public static String prefixOf(String folder) {
        return folder.endsWith("/") ? folder : folder + "/";
    }
}
