package dev.ramet.activities.template.archive;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.guest.GuestFiles;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/** What a writer on another thread writes. If that fails, so does the read that would have found the end. */
public final class Piped extends ProxyInputStream {
    private static final int BUFFER_BYTES = 256 * 1024;

    private volatile @Nullable Exception failure;
    private @Nullable Thread writerThread;

    private Piped(InputStream source) {
        super(source);
    }

    /** Closing it interrupts the writer. */
    public static InputStream from(GuestFiles.Download writer) throws IOException {
        Pipe pipe = Pipe.open();
        Piped reader = new Piped(new BufferedInputStream(Channels.newInputStream(pipe.source()), BUFFER_BYTES));
        reader.writerThread = Thread.ofVirtual()
                .name("build-pipe")
                .start(() -> reader.fill(Channels.newOutputStream(pipe.sink()), writer));
        return reader;
    }

    @Override
    protected void afterRead(int count) throws IOException {
        Exception cause = count < 0 ? failure : null;
        if (cause instanceof RuntimeException unchecked) {
            throw unchecked;
        }
        if (cause != null) {
            throw new IOException(cause.getMessage(), cause);
        }
    }

    @Override
    public void close() throws IOException {
        requireNonNull(writerThread).interrupt();
        super.close();
    }

    private void fill(OutputStream sink, GuestFiles.Download writer) {
        try (sink) {
            failure = new IOException("its writer broke off");
            try {
                OutputStream buffered = new BufferedOutputStream(sink, BUFFER_BYTES);
                writer.writeTo(buffered);
                buffered.flush();
                failure = null;
            } catch (IOException | RuntimeException e) {
                failure = e;
            }
        } catch (IOException _) {
            // Its reader has gone.
        }
    }
}
