package dev.ramet.activities.template;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Planner;
import dev.ramet.activities.admission.Shape;
import dev.ramet.activities.catalog.Egress;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.catalog.StepCache;
import dev.ramet.activities.catalog.Templates;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.proto.host.Size;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One attempt's sandboxes. A step turns one snapshot into the next, in a sandbox, unless the cache has the result. */
final class Workshop {
    /** A change to what a step does to a guest needs a new one. */
    private static final String CACHE_VERSION = "1";

    private static final Duration CAPACITY_PATIENCE = Duration.ofSeconds(60);

    private final Build build;
    private final BuildTools tools;
    private final Transcript transcript;
    private final OwnedSandboxes.Owner owner;
    private final OwnedSandboxes.Options options;
    private int keysUsed;
    private @Nullable Bench bench;

    interface Change {
        void apply(Sandbox sandbox) throws IOException;
    }

    /** A sandbox that is still as the snapshot has it. */
    private record Bench(Sandbox sandbox, Snapshot snapshot) {}

    Workshop(Build build, BuildTools tools, Transcript transcript) {
        this.build = build;
        this.tools = tools;
        this.transcript = transcript;
        this.owner = build.attemptOwner();
        NetworkChange given = build.definition().network();
        // All three are given, so that nothing is inherited from a template.
        NetworkChange network = new NetworkChange(
                requireNonNullElse(given.egress(), Egress.OPEN),
                requireNonNullElse(given.secretIds(), Map.of()),
                false);
        this.options = new OwnedSandboxes.Options(Map.of(), Map.of("ramet.build", build.buildId()), network);
    }

    Snapshot builtIn(String name) {
        Shape shape = build.definition().shape(name);
        HostClient host = tools.hosts()
                .byId(new Planner(tools.catalog(), tools.hosts()).place(shape).getHostId());
        // The id follows the image, the agent, the VMM and the sizes.
        StepCache.Key key =
                keyOf(List.of(host.prepareTemplate(name, shape.size(), true).orElseThrow()));
        return borrow(key, false).orElseGet(() -> {
            release();
            Size size = shape.size();
            var template = new OwnedSandboxes.Template(name, size.getVcpus(), size.getMemoryMib(), size.getDiskMib());
            return keep(key, false, withRoom(attemptKey -> tools.owned().create(owner, attemptKey, template, options)));
        });
    }

    /** A reference that outlasts the template's. */
    Snapshot adopt(Templates.Entry template) {
        build.definition()
                .shape(template.name())
                .requireFits(template.snapshot().spec().size());
        return tools.catalog().owners().shareBare(owner.ownerId(), template.snapshot());
    }

    /** {@code inputs} are all that the change depends on besides the snapshot, as JSON. No process outlives it. */
    Snapshot step(Snapshot before, List<Object> inputs, Change change) throws IOException {
        return step(before, inputs, build.definition().noCache(), change);
    }

    /** A step that other builds stand on. Doing it again would orphan all that they have cached. */
    Snapshot sharedStep(Snapshot before, String name, Change change) throws IOException {
        return step(before, List.of(name), false, change);
    }

    private Snapshot step(Snapshot before, List<Object> inputs, boolean afresh, Change change) throws IOException {
        StepCache.Key key = keyOf(List.of(before.storedId(), inputs));
        Optional<Snapshot> cached = borrow(key, afresh);
        if (cached.isPresent()) {
            transcript.say("(cached)");
            return cached.get();
        }
        Sandbox sandbox = at(before);
        change.apply(sandbox);
        tools.guests().buildOf(sandbox).settle(true);
        return keep(key, afresh, sandbox);
    }

    /** The sandbox must not be changed, except by a step or for the last capture. */
    Sandbox at(Snapshot snapshot) {
        if (bench == null || !bench.snapshot().storedId().equals(snapshot.storedId())) {
            release();
            bench = new Bench(start(snapshot), snapshot);
        }
        return bench.sandbox();
    }

    /** A second sandbox, to read from. */
    void visit(Snapshot snapshot, Change reader) throws IOException {
        Sandbox sandbox = start(snapshot);
        reader.apply(sandbox);
        tools.owned().destroy(owner, sandbox.sandboxId());
    }

    Snapshot capture(Sandbox sandbox) {
        return tools.catalog()
                .snapshots()
                .find(tools.owned().capture(owner, newKey(), sandbox.sandboxId(), false))
                .orElseThrow();
    }

    /** If another build has got there first, this one goes on from that result, and so shares what follows. */
    private Snapshot keep(StepCache.Key key, boolean afresh, Sandbox sandbox) {
        Snapshot snapshot = capture(sandbox);
        bench = new Bench(sandbox, snapshot);
        return tools.catalog()
                .database()
                .write(() -> borrow(key, afresh).orElseGet(() -> {
                    tools.catalog().stepCache().put(key, snapshot, build.buildId());
                    return snapshot;
                }));
    }

    private Optional<Snapshot> borrow(StepCache.Key key, boolean afresh) {
        return tools.catalog().stepCache().borrow(key, owner.ownerId(), afresh ? build.buildId() : null);
    }

    private Sandbox start(Snapshot snapshot) {
        try {
            return withRoom(key -> tools.owned().restore(owner, key, snapshot.snapshotId(), options));
        } catch (ProblemException refusal) {
            if (refusal.code() == ProblemCode.SNAPSHOT_UNUSABLE
                    && tools.catalog().stepCache().forget(snapshot)) {
                throw new ProblemException(ProblemCode.UNAVAILABLE, "A cached step is damaged, and is done again.");
            }
            throw refusal;
        }
    }

    private Sandbox withRoom(Function<String, Sandbox> start) {
        String key = newKey();
        long startNanos = System.nanoTime();
        while (true) {
            try {
                return start.apply(key);
            } catch (ProblemException refusal) {
                if (refusal.code() != ProblemCode.CAPACITY_EXCEEDED
                        || System.nanoTime() - startNanos > CAPACITY_PATIENCE.toNanos()) {
                    throw refusal;
                }
                GuestProcesses.pause();
            }
        }
    }

    private void release() {
        if (bench != null) {
            tools.owned().destroy(owner, bench.sandbox().sandboxId());
            bench = null;
        }
    }

    private StepCache.Key keyOf(List<Object> inputs) {
        return new StepCache.Key(build.tenantId(), Ids.digest(CACHE_VERSION, StrictJson.write(inputs)));
    }

    private String newKey() {
        return Integer.toString(++keysUsed);
    }
}
