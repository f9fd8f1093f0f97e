package dev.ramet.hostd.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.ramet.hostd.gateway.Gateways;
import dev.ramet.hostd.network.rules.GuardRules;
import dev.ramet.hostd.network.rules.Layout;
import dev.ramet.hostd.network.rules.NetworkPolicy;
import dev.ramet.hostd.network.rules.PolicyRules;
import dev.ramet.hostd.network.slot.Hub;
import dev.ramet.hostd.network.slot.Slot;
import dev.ramet.hostd.network.slot.SlotPool;
import dev.ramet.hostd.network.slot.Slots;
import dev.ramet.proto.egress.ClosedRanges;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The network of a host that has one: a hub, a pool of slots, and a gateway for each VM. */
final class SharedNetwork implements Networks, SlotPool.Source {
    private static final Logger LOG = LoggerFactory.getLogger(SharedNetwork.class);

    private final Slots slots;
    private final ClosedRanges closed;
    private final Gateways gateways;
    private final NetworkJournal journal;
    private final SlotPool pool;
    private final String guardRules;
    private final String guardDigest;
    private final Set<Integer> adopted = new HashSet<>();

    SharedNetwork(Hub hub, NetworkOptions options, String hostToken, int hostdPort) throws IOException {
        try {
            this.closed = ClosedRanges.parse(options.openRanges(), Layout.SLOTS_IPV4);
            this.gateways = new Gateways(
                    closed, options.dnsServers(), options.upstreamProxy(), ifReadable(options.extraCaFile()));
        } catch (IllegalArgumentException e) {
            throw new IOException(e.getMessage(), e);
        }
        this.slots = hub.slots();
        this.journal = new NetworkJournal(hostToken);
        this.guardRules = GuardRules.render(options.sandboxMbit());
        this.guardDigest = Hashing.sha256().hashString(guardRules, UTF_8).toString();
        this.pool = new SlotPool(
                this,
                options.poolSize(),
                Executors.newSingleThreadExecutor(
                        Thread.ofPlatform().name("network-pool").daemon().factory()));
        GatewaySockets.initializeJdk();
        hub.connect(closed.opened(), hostdPort);
    }

    /** Every guest's disk waits for hostd, so a file that has gone must not keep it from starting again. */
    private static String ifReadable(String extraCaFile) {
        if (extraCaFile.isEmpty() || Files.isReadable(Path.of(extraCaFile))) {
            return extraCaFile;
        }
        LOG.warn("Cannot read RAMET_EXTRA_CA, {}; the secrets proxy trusts only the system's authorities", extraCaFile);
        return "";
    }

    @Override
    public Optional<Port> reserve(Path vmDirectory, int uid) throws IOException {
        Slot slot = pool.take();
        try {
            slot.giveTo(uid);
            return Optional.of(new Port(this, slot, vmDirectory));
        } catch (IOException | RuntimeException e) {
            pool.discard(slot.number());
            throw e;
        }
    }

    /** A VM whose network cannot be taken over is cut off, and runs on. */
    @Override
    public Optional<VmNetwork> adopt(Path vmDirectory) throws IOException {
        Optional<NetworkJournal.NetworkRecord> record = journal.read(vmDirectory);
        if (record.isPresent() && slots.namespace(record.get().slot()).exists()) {
            try {
                return Optional.of(takeOver(vmDirectory, record.get()));
            } catch (IOException | RuntimeException e) {
                LOG.warn("Cutting off the network of {}: {}", vmDirectory.getFileName(), e.getMessage());
                slots.cutOff(record.get().slot());
            }
        }
        NetworkJournal.erase(vmDirectory);
        return Optional.empty();
    }

    /** The tables stay as they are, unless a change was cut short, or the host or its settings have changed. */
    private VmNetwork takeOver(Path vmDirectory, NetworkJournal.NetworkRecord record) throws IOException {
        Slot slot = new Slot(record.slot(), slots.namespace(record.slot()), record.policyDigest());
        if (!record.guardDigest().equals(guardDigest)) {
            slot.namespace().tools().nft(guardRules);
        }
        VmNetwork network = new VmNetwork(this, slot, vmDirectory, policyIn(vmDirectory, record), vmDirectory);
        adopted.add(slot.number());
        return network;
    }

    private NetworkPolicy policyIn(Path vmDirectory, NetworkJournal.NetworkRecord record) {
        try {
            return NetworkPolicy.of(journal.unseal(vmDirectory, record));
        } catch (IOException e) {
            LOG.warn("Closing a sandbox's network until it is configured again: {}", e.getMessage());
            return NetworkPolicy.CLOSED;
        }
    }

    @Override
    public void finishRecovery() throws IOException {
        List<Integer> found = slots.numbers();
        found.stream().filter(number -> !adopted.contains(number)).forEach(pool::discard);
        pool.refill();
    }

    /** With the default policy, so that most VMs start without a run of nft. */
    @Override
    public Slot make() throws IOException {
        return slots.make(guardRules, rulesFor(NetworkPolicy.OPEN));
    }

    @Override
    public void remove(int number) throws IOException {
        slots.remove(number);
    }

    /** The host's own table refuses its addresses too, later ones included. A slot lists them to count refusals. */
    PolicyRules rulesFor(NetworkPolicy policy) throws IOException {
        List<InetAddress> hostAddresses = NetworkInterface.networkInterfaces()
                .flatMap(NetworkInterface::inetAddresses)
                .filter(address -> !address.isLinkLocalAddress() && !address.isLoopbackAddress())
                .toList();
        return new PolicyRules(
                policy, new PolicyRules.Surroundings(closed, hostAddresses, gateways.hasUpstreamProxy()));
    }

    Gateways gateways() {
        return gateways;
    }

    NetworkJournal journal() {
        return journal;
    }

    SlotPool pool() {
        return pool;
    }

    String guardDigest() {
        return guardDigest;
    }
}
