package dev.ramet.hostd.vmm;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** The end of a log that a guest or its VMM wrote, made fit to show to a user. */
public final class LogTail {
    private static final int MAX_BYTES = 1500;
    private static final CharMatcher UNPRINTABLE = CharMatcher.inRange('!', '~').negate();

    private LogTail() {}

    /** One line of printable ASCII; empty if there is no such log. */
    public static String of(Path log) {
        try (FileChannel channel = FileChannel.open(log)) {
            ByteBuffer tail = ByteBuffer.allocate(MAX_BYTES);
            channel.read(tail, Math.max(0, channel.size() - MAX_BYTES));
            return UNPRINTABLE.trimAndCollapseFrom(UTF_8.decode(tail.flip()), ' ');
        } catch (IOException unreadable) {
            return "";
        }
    }
}
