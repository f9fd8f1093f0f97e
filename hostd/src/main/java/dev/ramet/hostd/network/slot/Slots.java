package dev.ramet.hostd.network.slot;

import dev.ramet.hostd.failure.NoRoomException;
import dev.ramet.hostd.network.rules.Layout;
import dev.ramet.hostd.network.rules.PolicyRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * Makes and removes slots. Every neighbour entry is permanent: the others count towards a limit that all of the
 * host's namespaces share.
 */
public final class Slots {
    private static final int FIRST_NUMBER = 2;
    private static final int NUMBERS = 65_000;
    private static final String HUB_MAC = "06:00:f0:00:00:01";
    private static final String SLOT_MAC = "06:00:f0:00:00:02";

    private final Path directory;
    private final Namespace hub;

    /** Numbers go round, so that the hub has long forgotten the connections of an address when it is used again. */
    private final AtomicInteger turn =
            new AtomicInteger(ThreadLocalRandom.current().nextInt(NUMBERS));

    Slots(Path directory, Namespace hub) {
        this.directory = directory;
        this.hub = hub;
    }

    public Namespace namespace(int number) {
        return new Namespace(directory.resolve(Integer.toString(number)));
    }

    public List<Integer> numbers() throws IOException {
        if (!Files.isDirectory(directory)) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(directory)) {
            return files.map(file -> Integer.valueOf(file.getFileName().toString()))
                    .toList();
        }
    }

    public Slot make(String guardRules, PolicyRules policy) throws IOException {
        int number = freeNumber();
        Namespace namespace = namespace(number);
        try {
            namespace.create();
            Map<String, String> settings = Sysctls.ofRouter();
            // A fork must not take over its parent's connections, and a late segment must not reset a good one.
            settings.put("netfilter/nf_conntrack_tcp_loose", "0");
            settings.put("netfilter/nf_conntrack_tcp_be_liberal", "1");
            namespace.set(settings);
            namespace.tools().nft(guardRules + policy.render(List.of()));
            hub.tools().ip(hubSide(number, namespace));
            namespace.tools().ip(slotSide(number));
            return new Slot(number, namespace, policy.digest());
        } catch (IOException e) {
            namespace.remove();
            throw e;
        }
    }

    /** Stops a slot's traffic without nft or ip, either of which may be what has failed. */
    public void cutOff(int number) throws IOException {
        namespace(number).set(Map.of("ipv4/ip_forward", "0"));
        if (Sysctls.kernelHasIpv6()) {
            namespace(number).set(Map.of("ipv6/conf/all/forwarding", "0"));
        }
    }

    public void remove(int number) throws IOException {
        namespace(number).remove();
    }

    private int freeNumber() throws IOException {
        for (int tries = 0; tries < NUMBERS; tries++) {
            int number = FIRST_NUMBER + turn.updateAndGet(last -> (last + 1) % NUMBERS);
            if (!Files.exists(namespace(number).file())) {
                return number;
            }
        }
        throw new NoRoomException("all " + NUMBERS + " network slots are taken");
    }

    private static String hubSide(int number, Namespace namespace) {
        String link = "slot" + number;
        String batch = "link add %s up %s type veth peer name %s %s netns %s\n"
                        .formatted(
                                link, Links.vethEnd(HUB_MAC), Layout.UPLINK, Links.vethEnd(SLOT_MAC), namespace.file())
                + Links.routeToNeighbour(link, ipv4(number), SLOT_MAC);
        return Sysctls.kernelHasIpv6() ? batch + Links.routeToNeighbour(link, ipv6(number), SLOT_MAC) : batch;
    }

    private static String slotSide(int number) {
        String batch = "tuntap add " + Layout.TAP + " mode tap\n"
                + "link set " + Layout.TAP + " address " + Layout.GATEWAY_MAC + " up\n"
                + "link set " + Layout.UPLINK + " up\n"
                + Links.address(Layout.TAP, Layout.GATEWAY_IPV4 + "/29")
                + Links.neighbour(Layout.TAP, Layout.GUEST_IPV4, Layout.GUEST_MAC)
                + Links.address(Layout.UPLINK, ipv4(number))
                + Links.defaultRoute(Layout.UPLINK, ipv4(1), HUB_MAC);
        if (!Sysctls.kernelHasIpv6()) {
            return batch;
        }
        return batch
                + Links.address(Layout.TAP, Layout.GATEWAY_IPV6 + "/64")
                + Links.neighbour(Layout.TAP, Layout.GUEST_IPV6, Layout.GUEST_MAC)
                + Links.address(Layout.UPLINK, ipv6(number))
                + Links.defaultRoute(Layout.UPLINK, ipv6(1), HUB_MAC);
    }

    private static String ipv4(int number) {
        return "240.0." + (number >> Byte.SIZE) + "." + (number & 0xff);
    }

    private static String ipv6(int number) {
        return "fdca:7a3e:7:1::" + Integer.toHexString(number);
    }
}
