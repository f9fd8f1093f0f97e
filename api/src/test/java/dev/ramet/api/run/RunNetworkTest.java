package dev.ramet.api.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import dev.ramet.proto.host.DescribeRequest;
import dev.ramet.proto.host.NetworkSettings;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class RunNetworkTest {
    @Test
    void aRunStartsWithItsSettingsAndRecoversWithTheCurrentOnes(Stack stack) {
        ScriptedGuests guests = new ScriptedGuests(stack.host);
        guests.before = request -> {
            if (request instanceof DescribeRequest) {
                stack.catalog().secrets().eraseUnused();
            }
        };
        TestRun run = TestRun.start(stack, """
                {"egress": {"allow": ["one.test"]}, "secrets": {"KEY": {"value": "a-runs-key", "hosts": ["one.test"]}}}""");
        assertThat(stack.networkOf(run.sandboxId()).getAllowList()).containsExactly("one.test");

        stack.client
                .patch("/v1/sandboxes/" + run.sandboxId(), "{\"egress\": {\"allow\": []}}")
                .expect(200);
        guests.kill(run.vmId());
        run.step("a");

        NetworkSettings recovered =
                stack.host.restores.get(run.sandboxId() + "v1").getNetwork();
        assertThat(recovered.getAllowList()).isEmpty();
        assertThat(recovered.getSecrets(0).getValue()).isEqualTo("a-runs-key");
        run.post("/cancel", "").expect(200);
    }

    @Test
    void aRunInheritsFromItsSourceAndRefusesAnUnknownSecret(Stack stack) {
        String source = stack.client.create("{\"egress\": {\"allow\": [\"one.test\"]}}");
        TestRun run = TestRun.start(stack, "{\"source\": \"%s\", \"api_access\": true}".formatted(source));

        assertThat(stack.networkOf(run.sandboxId()).getAllowList()).containsExactly("one.test");
        assertThat(stack.networkOf(run.sandboxId()).hasApiAccess()).isTrue();
        run.post("/cancel", "").expect(200);
        stack.client
                .post(
                        "/v1/runs",
                        "{\"run_id\": \"unkept\", \"secrets\": {\"K\": {\"secret_id\": \"se%s\"}}}"
                                .formatted("a".repeat(20)))
                .expectProblem(404, "not_found", "there is no secret");
        stack.client.get("/v1/runs/unkept").expect(404);
    }
}
