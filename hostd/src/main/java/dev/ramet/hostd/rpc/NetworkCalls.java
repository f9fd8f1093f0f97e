package dev.ramet.hostd.rpc;

import dev.ramet.hostd.machine.GuestSetup;
import dev.ramet.hostd.network.VmNetwork;
import dev.ramet.hostd.network.rules.NetworkPolicy;
import dev.ramet.hostd.sandbox.Sandboxes;
import dev.ramet.hostd.sandbox.Status;
import dev.ramet.proto.host.ConfigureNetworkRequest;
import dev.ramet.proto.host.ConfigureNetworkResponse;
import dev.ramet.proto.host.ListDenialsResponse;
import java.io.IOException;
import java.util.Optional;

/** The calls of host.proto that concern a sandbox's network. */
record NetworkCalls(Sandboxes sandboxes) {
    ConfigureNetworkResponse configure(ConfigureNetworkRequest request) throws IOException {
        String id = request.getSandboxId();
        GuestSetup setup = new GuestSetup(id, request.getEnvMap(), NetworkPolicy.of(request.getNetwork()));
        sandboxes.machine(id).reconfigure(setup);
        return ConfigureNetworkResponse.getDefaultInstance();
    }

    ListDenialsResponse denials(String id) throws IOException {
        Optional<VmNetwork> network = sandboxes.status(id) instanceof Status.Live live
                ? live.machine().network()
                : Optional.empty();
        ListDenialsResponse.Builder response = ListDenialsResponse.newBuilder();
        if (network.isPresent()) {
            response.addAllDenials(network.get().denials());
        }
        return response.build();
    }
}
