package dev.ramet.blockstore.manifest;

import java.io.IOException;
import java.util.List;

/** Says which chunks hold an image. */
sealed interface Manifest permits FlatManifest, TreeManifest {
    /** What a record calls it. */
    String name();

    /** Its chunks are in this scope, or in {@code system}. */
    String scope();

    /** The links of the 64 KiB that hold this offset. */
    List<Link> linksAt(long offset) throws IOException;
}
