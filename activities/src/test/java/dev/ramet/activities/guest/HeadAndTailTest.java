package dev.ramet.activities.guest;

import static dev.ramet.proto.guest.OutputChunk.Stream.STDERR;
import static dev.ramet.proto.guest.OutputChunk.Stream.STDOUT;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.ramet.proto.guest.OutputChunk;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class HeadAndTailTest {
    static IntStream seeds() {
        return IntStream.range(0, 50);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void keepsTheSameBytesAsKeepingEverythingWould(int seed) {
        Random random = new Random(seed);
        int end = 1 + random.nextInt(40);
        HeadAndTail kept = new HeadAndTail(end);
        List<Map.Entry<OutputChunk.Stream, Byte>> all = new ArrayList<>();
        for (int chunk = 0; chunk < 30; chunk++) {
            OutputChunk.Stream stream = random.nextBoolean() ? STDOUT : STDERR;
            byte[] data = new byte[random.nextInt(random.nextInt(10) == 0 ? 120 : 8)];
            random.nextBytes(data);
            kept.add(stream, ByteString.copyFrom(data));
            ByteString.copyFrom(data).forEach(value -> all.add(Map.entry(stream, value)));

            var expected = IntStream.range(0, all.size())
                    .filter(index -> index < end || index >= all.size() - end)
                    .mapToObj(all::get)
                    .toList();
            assertThat(kept.size()).isEqualTo(expected.size());
            for (OutputChunk.Stream each : List.of(STDOUT, STDERR)) {
                assertThat(kept.of(each))
                        .containsExactlyElementsOf(expected.stream()
                                .filter(entry -> entry.getKey() == each)
                                .map(Map.Entry::getValue)
                                .toList());
            }
        }
    }
}
