package dev.ramet.api.preview.wire;

import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpResponseEncoder;

/** Encodes one HTTP/1 message, with the framing that its head states. */
public final class MessageWriter {
    private final EmbeddedChannel channel;
    private final ByteString head;

    public MessageWriter(HttpMessage message) {
        channel = Codecs.host(message instanceof HttpRequest ? new HttpRequestEncoder() : new HttpResponseEncoder());
        head = encode(message);
    }

    public ByteString head() {
        return head;
    }

    public ByteString body(ByteString piece, boolean last) {
        ByteBuf content = Codecs.bufferOf(piece);
        return encode(last ? new DefaultLastHttpContent(content) : new DefaultHttpContent(content));
    }

    private ByteString encode(HttpObject part) {
        channel.writeOutbound(part);
        return Codecs.drain(channel.outboundMessages());
    }
}
