package dev.ramet.activities.template.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.guest.Command;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.Set;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.compress.compressors.CompressorException;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/** Reads and writes users' tar archives in bounded memory. Nothing of them is unpacked on the host. */
public final class Tars {
    /** A sparse file or a compressed one can stand for far more than was uploaded. */
    private static final long MAX_UNPACKED_BYTES = 64L << 30;

    private static final int MAX_HEADER_BYTES = 256 * 1024;
    private static final int MAX_DECOMPRESSOR_KIB = 128 * 1024;
    private static final int BUFFER_BYTES = 256 * 1024;
    private static final Set<String> COMPRESSIONS = Set.of(
            CompressorStreamFactory.GZIP,
            CompressorStreamFactory.BZIP2,
            CompressorStreamFactory.XZ,
            CompressorStreamFactory.ZSTANDARD);

    /** Returns whether to go on. */
    public interface Visitor {
        boolean visit(TarArchiveEntry entry, InputStream content) throws IOException;
    }

    private Tars() {}

    /** Closing the result leaves the source open. */
    public static InputStream decompressed(InputStream source) throws IOException {
        InputStream buffered = new BufferedInputStream(CloseShieldInputStream.wrap(source), BUFFER_BYTES);
        String compression;
        try {
            compression = isTar(buffered) ? "" : CompressorStreamFactory.detect(buffered);
        } catch (CompressorException unknown) {
            if (unknown.getCause() instanceof IOException broken) {
                throw broken;
            }
            return buffered;
        }
        return COMPRESSIONS.contains(compression)
                ? new BufferedInputStream(
                        new CompressorStreamFactory(true, MAX_DECOMPRESSOR_KIB)
                                .createCompressorInputStream(compression, buffered),
                        BUFFER_BYTES)
                : buffered;
    }

    /** Consumes nothing of a stream that {@link #decompressed} has returned. */
    public static boolean isTar(InputStream buffered) throws IOException {
        buffered.mark(TarConstants.DEFAULT_RCDSIZE);
        byte[] header = buffered.readNBytes(TarConstants.DEFAULT_RCDSIZE);
        buffered.reset();
        return TarArchiveInputStream.matches(header, header.length);
    }

    public static void forEach(InputStream archive, Visitor visitor) throws IOException {
        HeaderLimit limit = new HeaderLimit(archive);
        TarArchiveInputStream entries = new TarArchiveInputStream(limit, UTF_8.name());
        long bytes = 0;
        for (TarArchiveEntry entry = limit.next(entries); entry != null; entry = limit.next(entries)) {
            bytes += Math.min(entry.getRealSize(), MAX_UNPACKED_BYTES) + TarConstants.DEFAULT_RCDSIZE;
            if (bytes > MAX_UNPACKED_BYTES) {
                throw new IOException("it unpacks to more than %d GiB".formatted(MAX_UNPACKED_BYTES >> 30));
            }
            // Writing a name takes the library quadratic time.
            if (Math.max(entry.getName().length(), entry.getLinkName().length()) > Command.MAX_PATH_BYTES) {
                throw new IOException("an entry's name is longer than %d characters".formatted(Command.MAX_PATH_BYTES));
            }
            if (!visitor.visit(entry, CloseShieldInputStream.wrap(entries))) {
                return;
            }
            entries.transferTo(OutputStream.nullOutputStream());
        }
    }

    public static TarArchiveOutputStream writer(OutputStream sink) {
        TarArchiveOutputStream writer = new TarArchiveOutputStream(sink, UTF_8.name());
        writer.setLongFileMode(TarArchiveOutputStream.LONGFILE_GNU);
        writer.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_STAR);
        return writer;
    }

    /** The library's own test is true of devices and links too. */
    public static boolean isRegular(TarArchiveEntry entry) {
        return !entry.isDirectory()
                && (entry.getLinkFlag() == TarConstants.LF_NORMAL
                        || entry.getLinkFlag() == TarConstants.LF_OLDNORM
                        || entry.isSparse());
    }

    /** The library reads a long name or an extended header into memory, whatever its size. */
    private static final class HeaderLimit extends ProxyInputStream {
        private long bytesLeft = Long.MAX_VALUE;

        HeaderLimit(InputStream source) {
            super(source);
        }

        @Nullable
        TarArchiveEntry next(TarArchiveInputStream entries) throws IOException {
            bytesLeft = MAX_HEADER_BYTES;
            TarArchiveEntry entry = entries.getNextEntry();
            bytesLeft = Long.MAX_VALUE;
            return entry;
        }

        @Override
        protected void afterRead(int count) throws IOException {
            // Reading a file does not notice that the build has ended.
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException();
            }
            bytesLeft -= Math.max(count, 0);
            if (bytesLeft < 0) {
                throw new IOException("an entry's header is larger than %d KiB".formatted(MAX_HEADER_BYTES / 1024));
            }
        }
    }
}
