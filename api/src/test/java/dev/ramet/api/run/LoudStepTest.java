package dev.ramet.api.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import dev.ramet.api.FakeGuest;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import dev.ramet.proto.guest.Exit;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.OutputChunk;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class LoudStepTest {
    private static final ByteString PIECE = ByteString.copyFrom(new byte[512 * 1024]);
    /** More than half of the stack's budget for output. */
    private static final long LOG_BYTES = 22L * PIECE.size();

    @Test
    void aStepHoldsNoOutputWhileItRunsAndLosesNone(Stack stack) {
        TestRun held = TestRun.start(stack, "{}");
        TestRun other = TestRun.start(stack, "{}");
        AtomicBoolean exited = new AtomicBoolean();
        AtomicInteger readsAtEnd = new AtomicInteger();
        stack.host.guest(other.vmId()).override = request -> loud(request, true);
        stack.host.guest(held.vmId()).override = request -> {
            if (request.getReadOutput().getOffset() == LOG_BYTES) {
                readsAtEnd.incrementAndGet();
            }
            return loud(request, exited.get());
        };
        held.post("/steps?wait=0", TestRun.input("loud")).expect(202);
        // Longer than a step's first, brief try lasts.
        await().atMost(Stack.PATIENCE).until(() -> readsAtEnd.get() > 12);

        assertWhole(other.step("loud"));
        exited.set(true);
        assertWhole(held.step("loud"));
    }

    private static void assertWhole(JsonNode step) {
        assertThat(step.at("/result/stdout/size_bytes").asLong()).isEqualTo(LOG_BYTES);
        assertThat(step.at("/result/truncated").asBoolean()).isFalse();
    }

    private static Response loud(Request request, boolean exited) {
        if (!request.hasReadOutput()) {
            return null;
        }
        long offset = request.getReadOutput().getOffset();
        Output.Builder output = Output.newBuilder().setNextOffset(Math.min(LOG_BYTES, offset + PIECE.size()));
        if (offset < LOG_BYTES) {
            output.addChunks(FakeGuest.chunk(OutputChunk.Stream.STDOUT, offset, PIECE));
        }
        if (exited && output.getNextOffset() == LOG_BYTES) {
            output.setExit(Exit.getDefaultInstance());
        }
        return Response.newBuilder().setOutput(output).build();
    }
}
