package dev.ramet.blockstore.bucket;

import dev.ramet.blockstore.file.Format;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;

/** The content of a claim or a notice: names of packs. */
public final class PackList {
    private static final Format FORMAT = new Format("RAMETLST", 1);

    private PackList() {}

    public static ByteBuffer encode(Collection<String> names) {
        int bytes = names.stream().mapToInt(name -> 1 + name.length()).sum();
        return FORMAT.encode(bytes, body -> names.forEach(name -> Format.putText(body, name)));
    }

    static Set<String> decode(String key, byte[] bytes) throws IOException {
        return FORMAT.decode(Path.of(key), ByteBuffer.wrap(bytes), body -> {
            Set<String> names = new HashSet<>();
            while (body.hasRemaining()) {
                names.add(Format.getText(body));
            }
            return names;
        });
    }
}
