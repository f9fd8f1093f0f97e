package dev.ramet.activities.cluster;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.hosts.Directory;
import dev.ramet.activities.hosts.Discovery;
import dev.ramet.activities.hosts.Fleet;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.HostReport;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.hosts.Need;
import dev.ramet.activities.hosts.Profile;
import dev.ramet.proto.host.HeartbeatResponse;
import dev.ramet.proto.host.HostDescription;
import dev.ramet.proto.host.Moment;
import dev.ramet.proto.host.Size;
import dev.ramet.workflows.ProblemCode;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/** One replica's view of a cluster's hosts. It is at most a round behind, and a host is lost for good, so that is safe. */
public final class Cluster implements Hosts, Fleet {
    private final HostTable table;
    private final Membership membership;
    private final String hostToken;
    private final Directory directory = new Directory();
    private final Map<String, HostClient> clients = new ConcurrentHashMap<>();
    private final Map<String, HostTable.Row> lost = new ConcurrentHashMap<>();
    /** The heartbeat that the directory last had from each. An old one would undo what it has learnt since. */
    private final Map<String, Moment> listed = new HashMap<>();

    private volatile Map<String, Member> members = Map.of();

    public Cluster(HostTable table, Discovery discovery, ClusterSettings settings) {
        this.table = table;
        this.membership = new Membership(table, discovery, settings);
        this.hostToken = settings.hostToken();
    }

    /** To be called several times a second. */
    public synchronized void refresh() {
        Map<String, Member> now = membership.round();
        Set<String> gone = new HashSet<>(members.keySet());
        gone.addAll(clients.keySet());
        gone.removeAll(now.keySet());
        gone.removeAll(lost.keySet());
        members = now;
        now.forEach(this::list);
        for (String hostId : gone) {
            unlist(hostId);
            // It may instead have been enrolled by another replica just now.
            var _ = byId(hostId);
        }
    }

    List<String> drainingIds() {
        return idsOf(member -> member.beat() != null && member.isDraining());
    }

    @Override
    public HostDescription place() {
        return describe(new Need(null, 0, null));
    }

    @Override
    public HostDescription place(String template, Size size) {
        return describe(Need.ofTemplate(template, size));
    }

    /** From the catalog, since whoever asks relies on none being left out. */
    @Override
    public List<String> liveIds() {
        return table.live().stream().map(HostTable.Row::hostId).toList();
    }

    @Override
    public List<String> answeringIds() {
        return idsOf(member -> member.beat() != null);
    }

    @Override
    public boolean isSilent(String hostId) {
        Member member = members.get(hostId);
        return member != null && member.beat() == null;
    }

    @Override
    public HostClient byId(String hostId) {
        HostTable.Row row = rowOf(hostId);
        String address = row.identity().address();
        if (address.isEmpty() && !row.lost()) {
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE, "Host %s has not joined the cluster. Try again.".formatted(hostId));
        }
        HostClient client = clients.compute(hostId, (_, known) -> {
            if (known != null
                    && (row.lost() || known.isLost() || known.address().equals(address))) {
                return known;
            }
            Optional.ofNullable(known).ifPresent(HostClient::close);
            // A lost host's is never dialled.
            return HostClient.ofClusterHost(hostId, row.lost() ? "localhost:1" : address, hostToken);
        });
        if (row.lost()) {
            client.markLost();
        }
        return client;
    }

    @Override
    public HostClient keeperOf(String hostId) {
        if (!rowOf(hostId).lost()) {
            return byId(hostId);
        }
        return byId(directory
                .choose(new Need(null, 0, null), Set.of())
                .or(() -> answeringIds().stream().findAny())
                .orElseThrow(Cluster::noHost));
    }

    @Override
    public Optional<Fleet> fleet() {
        return Optional.of(this);
    }

    @Override
    public List<HostReport> reports() {
        Map<String, Member> seen = members;
        return table.liveOrLatelyLost().stream()
                .map(row -> {
                    Member member = row.lost() ? null : seen.get(row.hostId());
                    return member == null
                            ? new Member(row, null, null)
                            : new Member(row, member.beat(), member.endpoint());
                })
                .map(Member::report)
                .toList();
    }

    @Override
    public void setDraining(String hostId, boolean draining) {
        if (!hostId.matches("[a-z0-9]{1,48}") || !table.setDraining(hostId, draining)) {
            throw HostReport.unknown(hostId);
        }
    }

    @Override
    public Directory directory() {
        return directory;
    }

    @Override
    public Optional<Profile> profileOf(String hostId) {
        return Optional.ofNullable(rowOf(hostId).identity().profile());
    }

    @Override
    public void reserve(String hostId, List<String> vmIds) {
        byId(hostId).reserve(vmIds);
    }

    @Override
    public List<String> reserveSome(String hostId, List<String> vmIds) {
        return byId(hostId).reserveSome(vmIds);
    }

    @Override
    public void unreserve(String hostId, List<String> vmIds) {
        byId(hostId).unreserve(vmIds);
    }

    @Override
    public void close() {
        membership.close();
        clients.values().forEach(HostClient::close);
    }

    /** An id that the catalog has only in sandboxes, as from before the cluster, is enrolled, and so in time lost. */
    private HostTable.Row rowOf(String hostId) {
        Member member = members.get(hostId);
        HostTable.Row known = member == null ? lost.get(hostId) : member.row();
        if (known != null) {
            return known;
        }
        HostTable.Row row =
                table.find(hostId).orElseGet(() -> table.enrol(new HostTable.Identity(hostId, hostId, "", null, null)));
        if (row.lost()) {
            lost.put(hostId, row);
        }
        return row;
    }

    private void list(String hostId, Member member) {
        HeartbeatResponse beat = member.beat();
        if (beat == null || !member.takesSandboxes()) {
            unlist(hostId);
        } else if (!beat.getNow().equals(listed.put(hostId, beat.getNow()))) {
            directory.update(hostId, Profile.of(beat.getProfile()), beat.getLoad());
        }
    }

    private void unlist(String hostId) {
        listed.remove(hostId);
        directory.remove(hostId);
    }

    /** With every host full, draining or too small, any will do: the reservation then waits, or says what is wrong. */
    private HostDescription describe(Need need) {
        return directory
                .choose(need, Set.of())
                .or(() -> directory.someThatSuit(need).stream().findFirst())
                .or(() -> answeringIds().stream().findAny())
                .map(members::get)
                .map(Member::beat)
                .map(HeartbeatResponse::getDescription)
                .orElseThrow(Cluster::noHost);
    }

    private List<String> idsOf(Predicate<Member> wanted) {
        return members.values().stream()
                .filter(wanted)
                .map(member -> member.row().hostId())
                .toList();
    }

    private static ProblemException noHost() {
        return new ProblemException(ProblemCode.UNAVAILABLE, "No host is answering. Try again.");
    }
}
