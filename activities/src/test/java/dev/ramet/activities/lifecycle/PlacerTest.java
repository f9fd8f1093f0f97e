package dev.ramet.activities.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Network;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Operation.Kind;
import dev.ramet.activities.catalog.Plan;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Ticket;
import dev.ramet.activities.catalog.Timers;
import dev.ramet.activities.fixtures.OnEachEngine;
import dev.ramet.activities.hosts.Directory;
import dev.ramet.activities.hosts.Fleet;
import dev.ramet.activities.hosts.Profile;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.proto.host.HostLoad;
import dev.ramet.proto.host.Size;
import dev.ramet.workflows.ProblemCode;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Three hosts of three places each, and a parent on the first. */
class PlacerTest extends OnEachEngine implements Fleet {
    private static final String TENANT = "default";
    private static final int PLACES = 3;
    private static final Profile PROFILE = new Profile("qemu", "7.2", "emulated-1", "", List.of());

    private final Directory directory = new Directory();
    private final Map<String, Set<String>> reserved =
            Map.of("a", new HashSet<>(), "b", new HashSet<>(), "c", new HashSet<>());
    private final Set<String> silent = new HashSet<>();
    private Runnable onNextReservation = () -> {};
    private Profile profileOfA = PROFILE;
    private Catalog catalog;
    private Placer placer;
    private Sandbox parent;

    @BeforeEach
    void startAParent(@TempDir Path folder) {
        catalog = new Catalog(newCatalog(folder.resolve("catalog.db")), InstantSource.system());
        catalog.tenants().add(TENANT);
        placer = new Placer(catalog, this);
        reserved.keySet().forEach(this::beat);
        Operation create = make(Kind.CREATE, 1);
        placer.reserve(create);
        parent = catalog.sandboxes()
                .of(catalog.operations().commit(TENANT, create.operationId()))
                .getFirst();
    }

    @AfterEach
    void close() {
        catalog.close();
    }

    @Test
    void aForkFillsItsParentsHostAndThenOneOtherAtATime() {
        Operation fork = make(Kind.FORK, 6);
        placer.reserve(fork);
        Map<String, String> first = catalog.placements().of(fork);
        reserved.values().forEach(vmIds -> vmIds.removeAll(fork.newVmIds()));

        placer.reserve(fork);

        assertThat(catalog.placements().of(fork)).isEqualTo(first);
        assertThat(reserved.get("a")).hasSize(PLACES);
        assertThat(List.of(reserved.get("b").size(), reserved.get("c").size())).containsExactlyInAnyOrder(3, 1);
        assertThat(catalog.sandboxes().of(fork))
                .allSatisfy(
                        child -> assertThat(reserved.get(child.spec().hostId())).contains(child.vmId()));
    }

    @Test
    void aForkThatDoesNotFitHoldsNoRoom() {
        Operation fork = make(Kind.FORK, 9);

        assertThatThrownBy(() -> placer.reserve(fork)).hasMessage("a is full");

        assertThat(reserved).isEqualTo(Map.of("a", Set.of(parent.vmId()), "b", Set.of(), "c", Set.of()));
        assertThat(catalog.placements().of(fork)).isEmpty();
    }

    @Test
    void ofTwoRunsOfTheStepTheFirstToDecideWins() {
        Operation fork = make(Kind.FORK, 1);
        String child = fork.newVmIds().getFirst();
        onNextReservation = () -> catalog.placements().decide(fork, Map.of(child, "c"), _ -> "qemu");

        placer.reserve(fork);

        assertThat(reserved).isEqualTo(Map.of("a", Set.of(parent.vmId()), "b", Set.of(), "c", Set.of(child)));
    }

    @Test
    void aMoveWakesOnACallAndEndsOnAnotherHost() {
        directory.remove("a");
        silent.add("b");
        catalog.transitions().commitSave(change(Kind.PAUSE, Operation.MOVE_PREFIX + "pause/" + parent.vmId()), 0);
        assertThat(catalog.vms().moving()).singleElement().matches(Sandbox::wakesOnCall);

        Operation resume = change(Kind.RESUME, Operation.MOVE_PREFIX + "resume");
        placer.reserve(resume);
        assertThat(catalog.transitions().switchVm(resume).hostId()).isEqualTo("a");

        assertThat(catalog.sandboxes().reread(parent).spec().hostId()).isEqualTo("c");
        assertThat(catalog.vms().moving()).isEmpty();
        assertThat(change(Kind.PAUSE, Operation.MOVE_PREFIX + "pause/" + parent.vmId())
                        .undecided())
                .as("a late repeat")
                .isFalse();
    }

    @Test
    void aMoveKeepsItsQuotaAndGoesBackIfNoOtherHostHasRoom() {
        directory.remove("a");
        catalog.transitions().commitSave(change(Kind.PAUSE, Operation.MOVE_PREFIX + "pause/" + parent.vmId()), 0);
        placer.reserve(make(Kind.CREATE, 2 * PLACES));
        assertThat(catalog.quotas().usedBy(TENANT).memoryMib()).isEqualTo(7 * 512);

        Operation resume = change(Kind.RESUME, Operation.MOVE_PREFIX + "resume");
        placer.reserve(resume);

        assertThat(catalog.placements().hostOf(resume.newVmId())).contains("a");
    }

    @Test
    void aSnapshotNeedsTheKindOfHostThatSavedItWhateverThatHasBecome() {
        catalog.database()
                .update(
                        "INSERT INTO hosts VALUES ('a', 'a', '', NULL, ?, FALSE, 0, 0, 0, NULL)",
                        StrictJson.write(PROFILE));
        catalog.transitions().commitSave(change(Kind.PAUSE, "user"), 0);
        profileOfA = new Profile("firecracker", "1.16.1", "kvm-1", "model 85", List.of());
        beat("a");

        Operation resume = change(Kind.RESUME, "user");
        placer.reserve(resume);

        assertThat(catalog.placements().hostOf(resume.newVmId()).orElseThrow()).isIn("b", "c");
    }

    @Test
    void aUsersPauseWinsOverAMove() {
        catalog.transitions().commitSave(change(Kind.PAUSE, Operation.MOVE_PREFIX + "pause/" + parent.vmId()), 0);
        change(Kind.PAUSE, "user");

        assertThat(change(Kind.RESUME, Operation.MOVE_PREFIX + "resume").undecided())
                .isFalse();

        Sandbox now = catalog.sandboxes().reread(parent);
        assertThat(now.state()).isEqualTo(Sandbox.State.PAUSED);
        assertThat(now.wakesOnCall()).isFalse();
    }

    @Test
    void aRollbackWaitsForASilentHostToBeLost() {
        Operation saved = catalog.transitions().commitSave(change(Kind.SNAPSHOT, "user"), 0);
        Operation rollback = begin(
                Kind.ROLLBACK, new Plan.Change(parent, Operation.Details.using(saved.ownSnapshotId(), false)), "user");
        silent.add("a");
        directory.remove("a");

        assertThatThrownBy(() -> placer.reserve(rollback)).hasMessageContaining("is not lost yet");

        catalog.sandboxes().markFailed(parent.vmId(), "lost");
        placer.reserve(rollback);
        assertThat(catalog.placements().hostOf(rollback.newVmId()).orElseThrow())
                .isIn("b", "c");
    }

    @Override
    public Directory directory() {
        return directory;
    }

    @Override
    public Optional<Profile> profileOf(String hostId) {
        return Optional.of(hostId.equals("a") ? profileOfA : PROFILE);
    }

    @Override
    public boolean isSilent(String hostId) {
        return silent.contains(hostId);
    }

    @Override
    public void reserve(String hostId, List<String> vmIds) {
        if (reserved.get(hostId).size()
                        + vmIds.stream()
                                .filter(id -> !reserved.get(hostId).contains(id))
                                .count()
                > PLACES) {
            throw new ProblemException(ProblemCode.CAPACITY_EXCEEDED, hostId + " is full");
        }
        reserved.get(hostId).addAll(vmIds);
    }

    @Override
    public List<String> reserveSome(String hostId, List<String> vmIds) {
        if (silent.contains(hostId)) {
            throw new ProblemException(ProblemCode.UNAVAILABLE, hostId + " is silent");
        }
        onNextReservation.run();
        List<String> some =
                vmIds.stream().limit(PLACES - reserved.get(hostId).size()).toList();
        reserved.get(hostId).addAll(some);
        return some;
    }

    @Override
    public void unreserve(String hostId, List<String> vmIds) {
        vmIds.forEach(reserved.get(hostId)::remove);
    }

    private void beat(String hostId) {
        directory.update(
                hostId,
                profileOf(hostId).orElseThrow(),
                HostLoad.newBuilder()
                        .setMemoryBudgetBytes(1L << 30)
                        .setRoom(PLACES)
                        .build());
    }

    private Operation make(Kind kind, int count) {
        var spec = new Sandbox.Spec(
                null,
                "base",
                kind == Kind.FORK ? parent.sandboxId() : null,
                null,
                "a",
                "qemu",
                Size.newBuilder().setMemoryMib(512).build(),
                Map.of(),
                new Timers(null, null, false),
                Network.DEFAULT);
        return begin(kind, new Plan.Make(count, spec, Map.of(), Operation.Details.NONE, NetworkChange.NONE), "user");
    }

    private Operation change(Kind kind, String workflowId) {
        return begin(kind, new Plan.Change(parent, Operation.Details.NONE), workflowId);
    }

    private Operation begin(Kind kind, Plan plan, String workflowId) {
        return catalog.operations()
                .begin(new Ticket(TENANT, kind, UUID.randomUUID().toString(), "", null, null), plan, workflowId);
    }
}
