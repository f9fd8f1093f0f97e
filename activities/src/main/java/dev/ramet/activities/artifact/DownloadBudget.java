package dev.ramet.activities.artifact;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.Cleaner;
import java.util.function.Supplier;

/** Bounds the bytes that readers of artifacts hold in the temporary directory. */
final class DownloadBudget {
    /** A stream that is dropped unclosed gives its share back too. */
    private static final Cleaner CLEANER = Cleaner.create();

    private long freeBytes;

    DownloadBudget(long bytes) {
        this.freeBytes = bytes;
    }

    /** The bytes are taken from before the download until the stream is closed. */
    InputStream open(long sizeBytes, Supplier<InputStream> download) {
        take(sizeBytes);
        try {
            return new Share(download.get(), () -> giveBack(sizeBytes));
        } catch (RuntimeException e) {
            giveBack(sizeBytes);
            throw e;
        }
    }

    private synchronized void take(long bytes) {
        if (bytes > freeBytes) {
            throw new ProblemException(ProblemCode.UNAVAILABLE, "Too many large artifacts are being read. Try again.");
        }
        freeBytes -= bytes;
    }

    private synchronized void giveBack(long bytes) {
        freeBytes += bytes;
    }

    private static final class Share extends FilterInputStream {
        private final Cleaner.Cleanable release;

        Share(InputStream content, Runnable giveBack) {
            super(content);
            this.release = CLEANER.register(this, giveBack);
        }

        @Override
        public void close() throws IOException {
            try {
                super.close();
            } finally {
                release.clean();
            }
        }
    }
}
