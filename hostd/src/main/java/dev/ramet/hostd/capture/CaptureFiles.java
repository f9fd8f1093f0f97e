package dev.ramet.hostd.capture;

import java.nio.file.Path;

/** Where the parts of a capture are: a directory on the runtime tmpfs, and an image in the block store. */
public record CaptureFiles(Path directory, String diskImageId) {
    public Path deviceState() {
        return directory.resolve("devices");
    }

    public Path layers() {
        return directory.resolve("layers");
    }

    Path record() {
        return directory.resolve("capture.json");
    }
}
