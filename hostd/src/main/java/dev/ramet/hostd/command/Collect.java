package dev.ramet.hostd.command;

import dev.ramet.proto.host.CollectGarbageRequest;
import dev.ramet.proto.host.CollectGarbageResponse;
import dev.ramet.proto.host.HostGrpc;
import dev.ramet.proto.host.ListSandboxesRequest;
import dev.ramet.proto.host.ListStoredRequest;
import dev.ramet.proto.host.ListStoredResponse;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.proto.trust.MutualTls;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "gc",
        description = "Has a running hostd free all that nothing needs, and prints what it holds as JSON.")
@SuppressWarnings("NullAway.Init") // picocli sets the required options.
public final class Collect implements Callable<Integer> {
    @Option(names = "--address", required = true, paramLabel = "HOST:PORT", description = "Where hostd listens.")
    private String address;

    @Option(names = "--token-file", required = true, description = "The one that `serve` was given.")
    private Path tokenFile;

    @Override
    public Integer call() throws IOException {
        ManagedChannel channel = NettyChannelBuilder.forAddress(
                        Connection.address("--address", address), MutualTls.forApi(Connection.token(tokenFile)))
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .build();
        try {
            System.out.println(collect(HostGrpc.newBlockingStub(channel)));
            return 0;
        } catch (StatusRuntimeException e) {
            throw new IOException("no collection at " + address + ": " + e.getMessage(), e);
        } finally {
            channel.shutdownNow();
        }
    }

    private static ObjectNode collect(HostGrpc.HostBlockingStub host) {
        CollectGarbageResponse collected = host.collectGarbage(
                CollectGarbageRequest.newBuilder().setThorough(true).build());
        ListStoredResponse stored = host.listStored(ListStoredRequest.getDefaultInstance());
        List<String> vmIds = host.listSandboxes(ListSandboxesRequest.getDefaultInstance()).getSandboxesList().stream()
                .map(SandboxStatus::getSandboxId)
                .sorted()
                .toList();
        ObjectNode report = JsonMapper.shared()
                .createObjectNode()
                .put("freed_bytes", collected.getFreedBytes())
                .put("stored_bytes", collected.getStoredBytes())
                .put("stored_chunks", collected.getStoredChunks())
                .put("garbage_chunks", collected.getGarbageChunks())
                .put("tenant_chunks", collected.getTenantChunks());
        stored.getSnapshotIdsList().forEach(report.putArray("snapshot_ids")::add);
        stored.getCaptureIdsList().forEach(report.putArray("capture_ids")::add);
        vmIds.forEach(report.putArray("vm_ids")::add);
        return report;
    }
}
