package dev.ramet.hostd.network.slot;

import dev.ramet.hostd.isolation.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Runs nft and ip in one network namespace. */
public final class Tools {
    static final Tools HOST = new Tools(null);

    private final @Nullable Path namespace;

    private Tools(@Nullable Path namespace) {
        this.namespace = namespace;
    }

    static Tools inside(Path namespace) {
        return new Tools(namespace);
    }

    /** The script takes effect whole or not at all. */
    public void nft(String script) throws IOException {
        run(nft(), script, "-f", "-");
    }

    /** The objects that `nft list` shows, with numbers for protocols. */
    public JsonNode nftList(String what) throws IOException {
        return json(run(nft(), "", "--json", "--numeric", "list " + what)).path("nftables");
    }

    /** As text, since nft cannot put all of iptables' rules into JSON. */
    String nftTable(String family, String name) throws IOException {
        return run(nft(), "", "--terse", "list", "table", family, name);
    }

    void ip(String batch) throws IOException {
        run(ip(), batch, "-batch", "-");
    }

    JsonNode ipList(String command) throws IOException {
        return json(run(ip(), command + "\n", "-json", "-4", "-batch", "-"));
    }

    static Path nft() throws IOException {
        return Programs.require("nft", "nftables");
    }

    static Path ip() throws IOException {
        return Programs.require("ip", "iproute2");
    }

    static Path nsenter() throws IOException {
        return Programs.require("nsenter", "util-linux");
    }

    private String run(Path program, String input, String... arguments) throws IOException {
        List<String> command = new ArrayList<>();
        if (namespace != null) {
            command.addAll(List.of(nsenter().toString(), "--net=" + namespace));
        }
        command.add(program.toString());
        command.addAll(List.of(arguments));
        return Programs.output(command, input);
    }

    /** Warnings come mixed in, on lines of their own. */
    private static JsonNode json(String printed) throws IOException {
        try {
            return JsonMapper.shared().readTree(printed.replaceAll("(?m)^[^\\[{].*$", ""));
        } catch (JacksonException e) {
            throw new IOException("nft or ip printed no JSON: " + e.getOriginalMessage(), e);
        }
    }
}
