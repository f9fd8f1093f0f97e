package dev.ramet.hostd.gateway.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.CorruptedFrameException;
import java.util.Arrays;
import java.util.List;

/**
 * Filters the messages that a WebSocket server sends (RFC 6455, 5.2). Netty's decoder would hold each frame whole,
 * whatever its size; this passes a large one on in fragments.
 */
final class WebSocketFrames extends ByteToMessageDecoder {
    private static final int FIN = 0x80;
    private static final int RESERVED = 0x70;
    private static final int CONTROL = 0x08;
    private static final int OPCODE = 0x0f;
    private static final int MASKED = 0x80;
    private static final int MAX_SHORT_LENGTH = 125;
    private static final int LENGTH_IN_TWO_BYTES = 126;
    private static final int LENGTH_IN_EIGHT_BYTES = 127;
    private static final int FRAGMENT_BYTES = 64 * 1024;

    private final Filter filter;
    private boolean inFrame;
    private int flags;
    private long remainingBytes;

    WebSocketFrames(Filter filter) {
        this.filter = filter;
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (!inFrame && !readHead(in)) {
            return;
        }
        int size = (int) Math.min(remainingBytes, FRAGMENT_BYTES);
        if (in.readableBytes() < size) {
            return;
        }
        byte[] payload = new byte[size];
        in.readBytes(payload);
        remainingBytes -= size;
        inFrame = remainingBytes > 0;
        if ((flags & CONTROL) != 0) {
            byte[] filtered = filter.passAside(payload);
            out.add(frame(flags, Arrays.copyOf(filtered, Math.min(filtered.length, MAX_SHORT_LENGTH))));
            return;
        }
        boolean last = !inFrame && (flags & FIN) != 0;
        out.add(frame((flags & OPCODE) | (last ? FIN : 0), filter.pass(payload, last)));
        flags &= ~OPCODE;
    }

    private boolean readHead(ByteBuf in) {
        if (in.readableBytes() < 2) {
            return false;
        }
        int length = in.getUnsignedByte(in.readerIndex() + 1);
        int extraBytes = length == LENGTH_IN_TWO_BYTES ? 2 : length == LENGTH_IN_EIGHT_BYTES ? 8 : 0;
        if (in.readableBytes() < 2 + extraBytes) {
            return false;
        }
        flags = in.readUnsignedByte();
        in.skipBytes(1);
        remainingBytes = extraBytes == 0 ? length : extraBytes == 2 ? in.readUnsignedShort() : in.readLong();
        boolean oversized = (flags & CONTROL) != 0 && remainingBytes > MAX_SHORT_LENGTH;
        if ((flags & RESERVED) != 0 || (length & MASKED) != 0 || remainingBytes < 0 || oversized) {
            in.skipBytes(in.readableBytes());
            throw new CorruptedFrameException("a frame that no filter can read");
        }
        inFrame = true;
        return true;
    }

    private static ByteBuf frame(int flags, byte[] payload) {
        ByteBuf frame = Unpooled.buffer(payload.length + 10).writeByte(flags);
        if (payload.length <= MAX_SHORT_LENGTH) {
            frame.writeByte(payload.length);
        } else if (payload.length <= 0xffff) {
            frame.writeByte(LENGTH_IN_TWO_BYTES).writeShort(payload.length);
        } else {
            frame.writeByte(LENGTH_IN_EIGHT_BYTES).writeLong(payload.length);
        }
        return frame.writeBytes(payload);
    }
}
