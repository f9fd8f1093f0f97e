package dev.ramet.hostd.network.slot;

import dev.ramet.hostd.network.rules.HostRules;
import dev.ramet.hostd.network.rules.HubRules;
import dev.ramet.hostd.network.rules.Layout;
import dev.ramet.hostd.storage.Folders;
import dev.ramet.hostd.storage.RecordFiles;
import dev.ramet.proto.egress.EgressRule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The namespace in which all of a server's slots meet, so that the host sees one link and one table. */
public final class Hub {
    private static final Logger LOG = LoggerFactory.getLogger(Hub.class);
    private static final String IPV4_FORWARDING = "ipv4/ip_forward";
    private static final String HOST_MAC = "06:00:c6:12:00:01";
    private static final String HUB_MAC = "06:00:c6:12:00:02";

    private final Path directory;
    private final HostRules host;
    private final Namespace namespace;
    private final Slots slots;

    public Hub(Path directory, String instance) {
        this.directory = directory;
        this.host = new HostRules(instance);
        this.namespace = new Namespace(directory.resolve("hub"));
        this.slots = new Slots(directory.resolve("slots"), namespace);
    }

    public Slots slots() {
        return slots;
    }

    /** Turning it on would make the host ignore its routers' advertisements, so that is left to the operator. */
    public static boolean hostForwardsIpv6() throws IOException {
        return Sysctls.kernelHasIpv6() && Sysctls.isOn("ipv6/conf/all/forwarding");
    }

    /** Makes what is missing and renews the rules, without disturbing the connections of running VMs. */
    public void connect(List<EgressRule> opened, int hostdPort) throws IOException {
        Files.createDirectories(directory.resolve("slots"));
        if (!namespace.exists()) {
            namespace.remove();
            Files.deleteIfExists(transitFile());
            namespace.create();
        }
        boolean ipv6 = hostForwardsIpv6();
        namespace.tools().nft(HubRules.render(ipv6));
        Map<String, String> settings = Sysctls.ofRouter();
        settings.put(
                "netfilter/nf_conntrack_tcp_timeout_established",
                Long.toString(HostRules.IDLE_CONNECTION_LIFE.toSeconds()));
        namespace.set(settings);
        writeHostRules(opened, hostdPort);
        if (!Files.exists(transitFile()) || !hasLink()) {
            makeLink();
        }
        Transit transit = RecordFiles.read(transitFile(), Transit.class);
        Sysctls.write("ipv4/conf/" + host.link() + "/forwarding", "1");
        if (Sysctls.kernelHasIpv6()) {
            Sysctls.write("ipv6/conf/" + host.link() + "/disable_ipv6", ipv6 ? "0" : "1");
        }
        Tools.HOST.ip("link set " + host.link() + " up\n");
        namespace.tools().ip("link set " + Layout.UPLINK + " up\n");
        address(transit.hostAddress(), transit.hubAddress());
        if (ipv6) {
            String prefix = "fdca:7a3e:7:2:" + host.instance().replaceFirst("....", "$0:") + "::";
            address(prefix + "1", prefix + "2");
        }
    }

    private void writeHostRules(List<EgressRule> opened, int hostdPort) throws IOException {
        // In this order, another server that finds forwarding on also finds the chain that says why.
        boolean forwarding = Sysctls.isOn(IPV4_FORWARDING);
        if (!forwarding || !HostFirewall.tablesThatLimitForwarding().isEmpty()) {
            Files.writeString(forwardingMarker(), "");
        }
        Tools.HOST.nft(host.render(opened, hostdPort, Files.exists(forwardingMarker())));
        if (!forwarding) {
            Sysctls.write(IPV4_FORWARDING, "1");
        }
        try {
            Tools.HOST.nft(host.renderIdleTimeouts());
        } catch (IOException e) {
            LOG.warn("The host will track the connections of ended sandboxes for days: {}", e.getMessage());
        }
    }

    private void makeLink() throws IOException {
        removeLink();
        List<String> routes = Tools.HOST.ipList("route show table all").findValuesAsString("dst");
        Transit transit = Transit.choose(host.instance(), routes);
        Tools.HOST.ip("link add %s %s type veth peer name %s %s netns %s\n"
                .formatted(
                        host.link(), Links.vethEnd(HOST_MAC), Layout.UPLINK, Links.vethEnd(HUB_MAC), namespace.file()));
        RecordFiles.write(transitFile(), transit);
    }

    private void address(String hostAddress, String hubAddress) throws IOException {
        Tools.HOST.ip(
                Links.address(host.link(), hostAddress) + Links.routeToNeighbour(host.link(), hubAddress, HUB_MAC));
        namespace
                .tools()
                .ip(Links.address(Layout.UPLINK, hubAddress)
                        + Links.defaultRoute(Layout.UPLINK, hostAddress, HOST_MAC));
    }

    /** Removes every slot, the hub, and all that the host saw of them. Safe if there is none of it. */
    public void remove() throws IOException {
        removeLink();
        if (Files.exists(forwardingMarker()) || HostFirewall.hasTable(host.table())) {
            List<String> limiting = HostFirewall.tablesThatLimitForwarding();
            boolean wasOff = Files.exists(forwardingMarker()) || !limiting.isEmpty();
            if (wasOff && limiting.stream().allMatch(host.table()::equals)) {
                Sysctls.write(IPV4_FORWARDING, "0");
            }
            Tools.HOST.nft(host.renderRemoval());
        }
        for (int number : slots.numbers()) {
            slots.remove(number);
        }
        namespace.remove();
        Folders.delete(directory);
    }

    /** The link of a hub that has been unmounted may go by itself at any moment. */
    private void removeLink() throws IOException {
        try {
            Tools.HOST.ip("link delete " + host.link() + "\n");
        } catch (IOException e) {
            if (hasLink()) {
                throw e;
            }
        }
    }

    private boolean hasLink() {
        return Sysctls.hasLink(host.link());
    }

    /** Says what the chain that limits forwarding says, and outlasts a flush of the host's rules. */
    private Path forwardingMarker() {
        return directory.resolve("forwarding-was-off");
    }

    private Path transitFile() {
        return directory.resolve("transit.json");
    }
}
