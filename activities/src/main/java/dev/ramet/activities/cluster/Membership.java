package dev.ramet.activities.cluster;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.hosts.Discovery;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.Profile;
import dev.ramet.proto.host.HeartbeatResponse;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Enrols the hosts that answer, renews their leases, and gives up those that do not. Every replica does it all. */
final class Membership implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Membership.class);

    private final HostTable table;
    private final Discovery discovery;
    private final ClusterSettings settings;
    private final LossWatch losses;
    private final Map<String, Pulse> pulses = new HashMap<>();

    /** Those that answer but are set up wrongly. They are never given up, as that might not stop their guests. */
    private final Set<String> misconfiguredIds = new HashSet<>();

    Membership(HostTable table, Discovery discovery, ClusterSettings settings) {
        this.table = table;
        this.discovery = discovery;
        this.settings = settings;
        this.losses = new LossWatch(settings, System::nanoTime);
    }

    /** Returns the live hosts, by id. */
    synchronized Map<String, Member> round() {
        try {
            Map<String, Discovery.Endpoint> endpoints = new HashMap<>();
            discovery.endpoints().forEach(endpoint -> endpoints.put(endpoint.address(), endpoint));
            List<HostTable.Row> live = table.live();
            Map<String, HostTable.Row> rows = new HashMap<>();
            live.forEach(row -> rows.put(row.hostId(), row));
            listenTo(endpoints.keySet(), live);
            Map<String, HeartbeatResponse> beats = admit(rows, endpoints);
            renew(rows, beats);
            for (HostTable.Row row : losses.overdue(live.stream()
                    .filter(row -> !misconfiguredIds.contains(row.hostId()))
                    .toList())) {
                if (table.markLost(row)) {
                    LOG.warn(
                            "Host {} at {} is lost",
                            row.hostId(),
                            row.identity().address());
                    rows.remove(row.hostId());
                }
            }
            Map<String, Member> members = new HashMap<>();
            rows.forEach((hostId, row) -> {
                HeartbeatResponse beat = beats.get(hostId);
                members.put(
                        hostId,
                        new Member(
                                row,
                                beat != null && beat.getServing() ? beat : null,
                                endpoints.get(row.identity().address())));
            });
            return members;
        } catch (RuntimeException e) {
            losses.forget();
            throw e;
        }
    }

    @Override
    public synchronized void close() {
        pulses.values().forEach(Pulse::close);
    }

    /** A host that discovery has dropped keeps its lease for as long as it answers. */
    private void listenTo(Set<String> discovered, List<HostTable.Row> live) {
        Set<String> addresses = new HashSet<>(discovered);
        live.forEach(row -> addresses.add(row.identity().address()));
        addresses.remove("");
        for (String address : List.copyOf(pulses.keySet())) {
            if (!addresses.contains(address)) {
                requireNonNull(pulses.remove(address)).close();
            }
        }
        addresses.forEach(address -> pulses.computeIfAbsent(address, _ -> {
            Pulse pulse = new Pulse(new HostClient(address, settings.hostToken()), settings.heartbeatInterval());
            pulse.start();
            return pulse;
        }));
    }

    /** Brings the rows up to date with who has answered. Returns the heartbeats of those that belong, by id. */
    private Map<String, HeartbeatResponse> admit(
            Map<String, HostTable.Row> rows, Map<String, Discovery.Endpoint> endpoints) {
        Map<String, HeartbeatResponse> beats = new HashMap<>();
        misconfiguredIds.clear();
        pulses.forEach((address, pulse) -> pulse.latest().ifPresent(beat -> {
            String hostId = beat.getDescription().getHostId();
            HostTable.Row row = rows.get(hostId);
            String objection = misconfigurationOf(beat);
            if (objection.isEmpty()) {
                objection = clashOf(address, row);
            } else {
                misconfiguredIds.add(hostId);
            }
            pulse.complain(objection);
            if (!objection.isEmpty()) {
                return;
            }
            Discovery.Endpoint endpoint = endpoints.get(address);
            String name = endpoint != null
                    ? endpoint.name()
                    : row == null ? null : row.identity().name();
            var identity =
                    new HostTable.Identity(hostId, beat.getMachineId(), address, name, Profile.of(beat.getProfile()));
            if (row == null || !row.identity().equals(identity)) {
                row = table.enrol(identity);
            }
            if (row.lost()) {
                pulse.fence(hostId);
            } else {
                rows.put(hostId, row);
                beats.put(hostId, beat);
            }
        }));
        return beats;
    }

    /** Empty if there is none. */
    private String misconfigurationOf(HeartbeatResponse beat) {
        if (!beat.getNeedsLease()) {
            return "it was started without --leased";
        }
        if (!beat.getBucket().equals(settings.bucket())) {
            return "its bucket is '%s', and api's is '%s'".formatted(beat.getBucket(), settings.bucket());
        }
        return "";
    }

    /** Empty if there is none. */
    private String clashOf(String address, HostTable.@Nullable Row row) {
        if (row != null && !row.identity().address().equals(address) && answersAtItsAddress(row)) {
            return "its id is that of the host at %s: it is listed twice, or its state directory is a copy"
                    .formatted(row.identity().address());
        }
        return "";
    }

    private boolean answersAtItsAddress(HostTable.Row row) {
        return Optional.ofNullable(pulses.get(row.identity().address()))
                .flatMap(Pulse::latest)
                .filter(beat -> beat.getDescription().getHostId().equals(row.hostId()))
                .isPresent();
    }

    private void renew(Map<String, HostTable.Row> rows, Map<String, HeartbeatResponse> beats) {
        Function<String, Pulse> pulseOf = hostId -> requireNonNull(
                pulses.get(requireNonNull(rows.get(hostId)).identity().address()));
        List<String> due = beats.entrySet().stream()
                .filter(host ->
                        !pulseOf.apply(host.getKey()).hasGrantedWithin(settings.renewalInterval(), host.getValue()))
                .map(Map.Entry::getKey)
                .toList();
        for (String hostId : table.renew(due, settings.lease())) {
            pulseOf.apply(hostId).grant(requireNonNull(beats.get(hostId)), settings.lease());
        }
    }
}
