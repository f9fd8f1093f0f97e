package dev.ramet.hostd.gateway.dns;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import com.google.common.net.HostAndPort;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.xbill.DNS.CNAMERecord;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.Section;
import org.xbill.DNS.SimpleResolver;
import org.xbill.DNS.Type;

/** The host's recursive name servers. Only a name and a type ever go to them. */
public final class NameServers {
    private static final int PORT = 53;
    private static final int MAX_ALIASES = 8;
    private static final int ROUNDS = 2;
    private static final Duration TIMEOUT = Duration.ofSeconds(2);
    private static final Duration CONFIGURATION_LIFE = Duration.ofSeconds(5);
    private static final Pattern NAMESERVER_LINE = Pattern.compile("(?m)^nameserver[ \\t]+([^\\s#;]+)");

    /**
     * The outcome of a lookup.
     *
     * @param aliases the chain of CNAMEs from the name that was asked for
     * @param records those of the type that was asked for, at the chain's end
     */
    public record Found(int rcode, List<Record> aliases, List<Record> records) {}

    private final Supplier<List<InetSocketAddress>> servers;

    private NameServers(Supplier<List<InetSocketAddress>> servers) {
        this.servers = servers;
    }

    /**
     * Reads the operator's setting.
     *
     * @param setting "ADDRESS[:PORT],...", or empty to follow resolv.conf as it changes
     * @throws IllegalArgumentException with a message for the operator
     */
    public static NameServers parse(String setting, Path resolvConf) {
        List<InetSocketAddress> given = Splitter.on(',')
                .trimResults()
                .omitEmptyStrings()
                .splitToStream(setting)
                .map(NameServers::address)
                .toList();
        return new NameServers(
                given.isEmpty()
                        ? Suppliers.memoizeWithExpiration(() -> configured(resolvConf), CONFIGURATION_LIFE)
                        : () -> given);
    }

    private static InetSocketAddress address(String text) {
        try {
            HostAndPort server = HostAndPort.fromString(text);
            return new InetSocketAddress(InetAddress.ofLiteral(server.getHost()), server.getPortOrDefault(PORT));
        } catch (IllegalArgumentException cause) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not a DNS server: write an address, as in 203.0.113.53 or [2001:db8::53]:5353",
                    cause);
        }
    }

    private static List<InetSocketAddress> configured(Path resolvConf) {
        List<InetSocketAddress> servers = new ArrayList<>();
        try {
            Matcher line = NAMESERVER_LINE.matcher(Files.readString(resolvConf, StandardCharsets.ISO_8859_1));
            while (line.find()) {
                try {
                    servers.add(address(line.group(1)));
                } catch (IllegalArgumentException _) {
                    // libc skips such a line too.
                }
            }
        } catch (IOException _) {
            // A host without the file has no name servers, which each lookup reports.
        }
        return servers;
    }

    /** Blocks. It follows aliases, also where a server leaves that to its client. */
    public Found find(Name name, int type) throws IOException {
        List<Record> aliases = new ArrayList<>();
        Name end = name;
        while (true) {
            Name asked = end;
            Message response = ask(asked, type);
            List<Record> answers = response.getSection(Section.ANSWER);
            while (type != Type.CNAME
                    && at(answers, end, Type.CNAME).stream().findFirst().orElse(null) instanceof CNAMERecord alias) {
                if (aliases.size() == MAX_ALIASES) {
                    throw new IOException("its chain of aliases is too long");
                }
                aliases.add(alias);
                end = alias.getTarget();
            }
            List<Record> records = at(answers, end, type);
            if (!records.isEmpty() || end.equals(asked) || response.getRcode() == Rcode.NXDOMAIN) {
                return new Found(response.getRcode(), aliases, records);
            }
        }
    }

    private static List<Record> at(List<Record> answers, Name owner, int type) {
        return answers.stream()
                .filter(record -> record.getType() == type
                        && record.getDClass() == DClass.IN
                        && record.getName().equals(owner))
                .toList();
    }

    private Message ask(Name name, int type) throws IOException {
        IOException failure = new IOException("the host has no DNS server");
        for (int round = 0; round < ROUNDS; round++) {
            for (InetSocketAddress server : servers.get()) {
                try {
                    return ask(server, name, type);
                } catch (IOException cause) {
                    failure = new IOException("the host's DNS servers gave no answer", cause);
                }
                if (Thread.currentThread().isInterrupted()) {
                    throw failure;
                }
            }
        }
        throw failure;
    }

    private static Message ask(InetSocketAddress server, Name name, int type) throws IOException {
        SimpleResolver client = new SimpleResolver(server);
        client.setTimeout(TIMEOUT);
        // In lower case, since the case of a name's letters could carry data.
        Message response = client.send(Message.newQuery(Record.newRecord(name.canonicalize(), type, DClass.IN)));
        if (response.getRcode() != Rcode.NOERROR && response.getRcode() != Rcode.NXDOMAIN) {
            throw new IOException("it answered " + Rcode.string(response.getRcode()));
        }
        return response;
    }
}
