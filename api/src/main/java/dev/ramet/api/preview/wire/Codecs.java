package dev.ramet.api.preview.wire;

import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.ChannelHandler;
import io.netty.channel.embedded.EmbeddedChannel;
import java.util.Queue;

/** Runs Netty's HTTP codecs on the calling thread. */
final class Codecs {
    /** Plain arrays, so that whatever a broken exchange leaves in a codec is only garbage. */
    private static final ByteBufAllocator HEAP = new UnpooledByteBufAllocator(false, true);

    private Codecs() {}

    static EmbeddedChannel host(ChannelHandler codec) {
        EmbeddedChannel channel = new EmbeddedChannel(codec);
        channel.config().setAllocator(HEAP);
        return channel;
    }

    static ByteBuf bufferOf(ByteString bytes) {
        return HEAP.heapBuffer(bytes.size()).writeBytes(bytes.asReadOnlyByteBuffer());
    }

    static ByteString take(ByteBuf buffer) {
        ByteString bytes = ByteString.copyFrom(ByteBufUtil.getBytes(buffer));
        buffer.release();
        return bytes;
    }

    static ByteString drain(Queue<Object> buffers) {
        ByteString bytes = ByteString.EMPTY;
        while (buffers.poll() instanceof ByteBuf buffer) {
            bytes = bytes.concat(take(buffer));
        }
        return bytes;
    }
}
