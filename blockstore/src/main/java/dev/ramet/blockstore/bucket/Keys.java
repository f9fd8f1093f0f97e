package dev.ramet.blockstore.bucket;

import dev.ramet.blockstore.file.Folder;
import java.util.regex.Pattern;

/** The layout of the bucket. A pack's name is {@code SCOPE/UUID}, and is never used twice. */
public final class Keys {
    /** Requests that one piece of work has under way at once. */
    public static final int REQUEST_THREADS = 16;

    static final String PACKS = "packs/";
    static final String ENTRIES = "snapshots/";
    static final String CLAIMS = "claims/";
    static final String HINTS = "hints/";
    static final String NOTICES = "condemned/";

    private static final Pattern PACK_NAME = Pattern.compile("[a-z0-9_-]{1,64}/[0-9a-f-]{36}");

    private Keys() {}

    public static String pack(String name) {
        return PACKS + name;
    }

    public static String newPackName(String scope) {
        return scope + "/" + Folder.uniqueName();
    }

    static boolean isPackName(String name) {
        return PACK_NAME.matcher(name).matches();
    }

    public static String entry(String snapshotId) {
        return ENTRIES + snapshotId;
    }

    public static String hint(String snapshotId) {
        return HINTS + snapshotId;
    }

    public static String newClaim(String snapshotId) {
        return CLAIMS + snapshotId + "." + Folder.uniqueName();
    }

    /** For the key of an entry, a hint or a claim. */
    static String snapshotOf(String key) {
        String name = key.substring(key.indexOf('/') + 1);
        return name.contains(".") ? name.substring(0, name.indexOf('.')) : name;
    }
}
