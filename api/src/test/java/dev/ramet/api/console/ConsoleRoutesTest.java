package dev.ramet.api.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class ConsoleRoutesTest {
    private final Stack stack;

    ConsoleRoutesTest(Stack stack) {
        this.stack = stack;
    }

    @Test
    void onlyTheSignInOptionsNeedNoCredential() {
        assertThat(stack.as(null).get("/v1/sign-in").expect(200).toString()).isEqualTo("{\"oidc\":null}");
        stack.as(null).get("/v1/tenant").expectProblem(401, "unauthorized", "missing");
        assertThat(stack.client.get("/v1/tenant").expect(200).toString()).isEqualTo("{\"tenant_id\":\"default\"}");
    }

    @Test
    void aMapNeedsAVmAndASensibleSize() {
        String sandbox = "/v1/sandboxes/" + stack.client.create("{}");

        assertThat(stack.client.get(sandbox + "/memory-map").expect(200).toString())
                .contains("\"shared_pages\":[3],\"private_pages\":[2],\"absent_pages\":[1]");
        stack.client.get(sandbox + "/memory-map?max_cells=0").expectProblem(400, "invalid_request", "max_cells");
        stack.client.get(sandbox + "/memory-map?max_cells=16385").expectProblem(400, "invalid_request", "16384");
        stack.client.post(sandbox + "/pause", "").expect(200);
        stack.client.get(sandbox + "/memory-map").expectProblem(409, "sandbox_paused", "no memory to map");
        stack.client.delete(sandbox).expect(204);
        stack.client.get(sandbox + "/memory-map").expectProblem(404, "sandbox_not_found", "destroyed");
    }

    @Test
    void savingsAreOfAKnownHost() {
        var operator = stack.as(Stack.OPERATOR_KEY);

        assertThat(operator.get("/v1/admin/hosts/host1/savings").expect(200).findValuesAsText("saved_bytes"))
                .containsExactly("600", "10");
        operator.get("/v1/admin/hosts/host2/savings").expectProblem(404, "not_found", "host2");
    }
}
