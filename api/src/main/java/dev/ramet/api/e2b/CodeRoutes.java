package dev.ramet.api.e2b;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.identity.Ids;
import dev.ramet.api.access.Scope;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The routes of e2b-code-interpreter. Its contexts live in the guest, so they fork and pause with it. */
@Component
final class CodeRoutes implements E2bResource.Part {
    private final Workplaces workplaces;

    record Execution(
            @Nullable String code,
            @Nullable String contextId,
            @Nullable String language,
            @Nullable Map<String, String> envVars) {}

    record NewContext(@Nullable String cwd, @Nullable String language) {}

    CodeRoutes(Workplaces workplaces) {
        this.workplaces = workplaces;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.inside("POST", "execute", Route.Style.PLAIN, "runCode", Scope.EXEC, this::run),
                context("POST", "contexts", "createCodeContext", this::create),
                context("GET", "contexts", "listCodeContexts", call -> Reply.ok(ask(call, Map.of("action", "list")))),
                context("POST", "contexts/{id}/restart", "restartCodeContext", call -> change(call, "restart")),
                context("DELETE", "contexts/{id}", "removeCodeContext", call -> change(call, "remove")));
    }

    private static Route context(String verb, String path, String action, Route.Handler handler) {
        return Route.inside(verb, path, Route.Style.CONTEXT, action, Scope.EXEC, handler);
    }

    private Reply run(Call call) throws IOException {
        Execution body = call.body(Execution.class);
        requirePython(body.language());
        Map<String, String> request = Map.of(
                "action",
                "run",
                "id",
                requireNonNullElse(body.contextId(), "default"),
                "code",
                Call.required("code", body.code()));
        Relay relay = new Relay(call, workplaces, request, body.envVars());
        var _ = relay.head();
        return new Reply.Bytes("application/x-ndjson", relay::sendEventsTo);
    }

    private Reply create(Call call) throws IOException {
        NewContext body = call.body(NewContext.class);
        requirePython(body.language());
        String contextId = Ids.derive("cx", Ids.newSecret());
        String cwd = Limits.text("cwd", requireNonNullElse(body.cwd(), ""), Command.MAX_PATH_BYTES);
        JsonNode context = ask(call, Map.of("action", "create", "id", contextId, "cwd", cwd));
        call.createdIds = List.of(contextId);
        return Reply.ok(context);
    }

    private Reply change(Call call, String action) {
        var _ = ask(call, Map.of("action", action, "id", call.id));
        return Reply.NO_CONTENT;
    }

    private JsonNode ask(Call call, Map<String, String> request) {
        return new Relay(call, workplaces, request, null).head();
    }

    private static void requirePython(@Nullable String language) {
        if (language != null && !language.equalsIgnoreCase("python")) {
            throw Refusal.unsupported("the language %s, only Python".formatted(ProblemException.quote(language)));
        }
    }
}
