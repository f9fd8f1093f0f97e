package dev.ramet.api.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import dev.ramet.proto.host.SaveSnapshotRequest;
import dev.ramet.workflows.ProblemCode;
import io.grpc.Status;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class FullDiskWaitTest {
    private static final OwnedSandboxes.Owner OWNER = new OwnedSandboxes.Owner("default", "waits-for-disk");

    @Test
    void aShortShortageIsRetriedAtOnceAndALongOneAfterARest(Stack stack) {
        OwnedSandboxes owned = stack.bean(OwnedSandboxes.class);
        String sandboxId = TestRun.start(stack, "{}").sandboxId();
        Runnable capture = () -> owned.capture(OWNER, "key", sandboxId, false);
        stack.host.before = request -> {
            if (request instanceof SaveSnapshotRequest) {
                throw Status.RESOURCE_EXHAUSTED
                        .withDescription("the disk is full")
                        .asRuntimeException();
            }
        };
        for (int count = 1; count <= 10; count++) {
            assertRefused(capture, ProblemCode.CAPACITY_EXCEEDED);
            assertThat(attempts(stack)).isEqualTo(count);
        }

        age(stack, Duration.ofHours(1));
        assertRefused(capture, ProblemCode.CAPACITY_EXCEEDED);
        assertRefused(capture, ProblemCode.UNAVAILABLE);
        assertThat(attempts(stack)).isEqualTo(11);

        stack.host.before = _ -> {};
        age(stack, Duration.ofSeconds(30));
        String snapshotId = owned.capture(OWNER, "key", sandboxId, false);
        assertThat(owned.capture(OWNER, "key", sandboxId, false)).isEqualTo(snapshotId);
        assertThat(attempts(stack)).isEqualTo(12);
        owned.close(OWNER, false);
    }

    private static void assertRefused(Runnable call, ProblemCode code) {
        assertThatThrownBy(call::run)
                .hasMessageContaining("the disk is full")
                .isInstanceOfSatisfying(
                        ProblemException.class,
                        refusal -> assertThat(refusal.code()).isEqualTo(code));
    }

    private static void age(Stack stack, Duration by) {
        stack.catalog()
                .database()
                .update(
                        "UPDATE operations SET finished_at_millis = finished_at_millis - ? WHERE owner_id = ?",
                        by.toMillis(),
                        OWNER.ownerId());
    }

    private static int attempts(Stack stack) {
        return stack.catalog()
                .database()
                .sql("SELECT COUNT(*) FROM operations WHERE owner_id = ?", OWNER.ownerId())
                .query(Integer.class)
                .single();
    }
}
