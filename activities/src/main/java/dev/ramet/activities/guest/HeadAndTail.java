package dev.ramet.activities.guest;

import com.google.protobuf.ByteString;
import dev.ramet.proto.guest.OutputChunk;
import java.util.Arrays;
import java.util.BitSet;

/**
 * The first and the last bytes of a process's interleaved output. Memory depends on the bytes kept and not on how the
 * guest cut them up: one array holds the head and then a ring for the tail, and one bit a byte tells the stream.
 */
final class HeadAndTail {
    private final int bytesAtEachEnd;
    private final BitSet fromStderr = new BitSet();
    private byte[] slots = new byte[0];
    private long added;

    HeadAndTail(int bytesAtEachEnd) {
        this.bytesAtEachEnd = bytesAtEachEnd;
    }

    void add(OutputChunk.Stream stream, ByteString data) {
        int needed = (int) Math.min(added + data.size(), 2L * bytesAtEachEnd);
        if (needed > slots.length) {
            slots = Arrays.copyOf(slots, Math.clamp(2L * slots.length, needed, 2 * bytesAtEachEnd));
        }
        int copied = 0;
        while (copied < data.size()) {
            int slot = slotOf(added);
            int length = Math.min(data.size() - copied, slots.length - slot);
            data.substring(copied, copied + length).copyTo(slots, slot);
            fromStderr.set(slot, slot + length, stream == OutputChunk.Stream.STDERR);
            copied += length;
            added += length;
        }
    }

    /** The bytes kept, of both streams. */
    int size() {
        return (int) Math.min(added, 2L * bytesAtEachEnd);
    }

    ByteString of(OutputChunk.Stream stream) {
        ByteString.Output bytes = ByteString.newOutput();
        boolean stderr = stream == OutputChunk.Stream.STDERR;
        int headEnd = Math.min(size(), bytesAtEachEnd);
        int oldestOfTail = added > size() ? slotOf(added) : headEnd;
        copy(0, headEnd, stderr, bytes);
        copy(oldestOfTail, size(), stderr, bytes);
        copy(headEnd, oldestOfTail, stderr, bytes);
        return bytes.toByteString();
    }

    private void copy(int from, int to, boolean stderr, ByteString.Output bytes) {
        int start = from;
        while (start < to) {
            boolean runIsStderr = fromStderr.get(start);
            int change = runIsStderr ? fromStderr.nextClearBit(start) : fromStderr.nextSetBit(start);
            int end = change < 0 ? to : Math.min(change, to);
            if (runIsStderr == stderr) {
                bytes.write(slots, start, end - start);
            }
            start = end;
        }
    }

    private int slotOf(long position) {
        return (int) (position < bytesAtEachEnd ? position : bytesAtEachEnd + position % bytesAtEachEnd);
    }
}
