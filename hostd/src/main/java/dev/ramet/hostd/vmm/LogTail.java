package dev.ramet.hostd.vmm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** The end of a log that a guest or its VMM wrote, made fit to show to a user. */
public final class LogTail {
    private static final int MAX_BYTES = 1500;
    private static final int MAX_CRASH_BYTES = 32 * 1024;
    private static final Pattern CRASH = Pattern.compile("Kernel panic|PANIC:|BUG[: ]|Oops:|RIP:|ramet-guest:");
    private static final CharMatcher UNPRINTABLE = CharMatcher.inRange('!', '~').negate();

    private LogTail() {}

    /** One line of printable ASCII; empty if there is no such log. */
    public static String of(Path log) {
        return UNPRINTABLE.trimAndCollapseFrom(read(log, MAX_BYTES), ' ');
    }

    /** As {@link #of}, but of a crash only the lines that name it, which its registers and stack would push out. */
    public static String ofConsole(Path console) {
        String crash = read(console, MAX_CRASH_BYTES)
                .lines()
                .filter(CRASH.asPredicate())
                .collect(joining(" "));
        return crash.isEmpty()
                ? of(console)
                : Ascii.truncate(UNPRINTABLE.trimAndCollapseFrom(crash, ' '), MAX_BYTES, "...");
    }

    private static String read(Path log, int maxBytes) {
        try (FileChannel channel = FileChannel.open(log)) {
            ByteBuffer tail = ByteBuffer.allocate(maxBytes);
            channel.read(tail, Math.max(0, channel.size() - maxBytes));
            return UTF_8.decode(tail.flip()).toString();
        } catch (IOException unreadable) {
            return "";
        }
    }
}
