package dev.ramet.hostd.gateway.dns;

import dev.ramet.hostd.gateway.policy.Denials;
import dev.ramet.hostd.gateway.policy.Denials.Reason;
import dev.ramet.hostd.gateway.policy.Permissions;
import dev.ramet.hostd.gateway.transport.Allowance;
import dev.ramet.hostd.gateway.transport.Background;
import dev.ramet.proto.egress.ClosedRanges;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Flags;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.OPTRecord;
import org.xbill.DNS.Opcode;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.ReverseMap;
import org.xbill.DNS.Section;
import org.xbill.DNS.Type;

/** Answers one guest's queries under its policy. */
public final class Resolver {
    static final int MAX_DATAGRAM_BYTES = 1232;

    private static final int QUERIES_PER_SECOND = 200;
    private static final int QUERY_BURST = 1000;
    private static final int MAX_TTL_SECONDS = 60;
    /** As many as fit a plain datagram, for clients that never retry over TCP. */
    private static final int MAX_ADDRESSES = 14;

    /**
     * Other types get an empty answer. Among them are HTTPS and SVCB, whose hints are addresses that nobody has opened,
     * and whose ECH keys would hide a name from the proxy.
     */
    private static final Set<Integer> FORWARDED_TYPES = Set.of(
            Type.A,
            Type.AAAA,
            Type.CAA,
            Type.CNAME,
            Type.MX,
            Type.NAPTR,
            Type.NS,
            Type.PTR,
            Type.SOA,
            Type.SRV,
            Type.SSHFP,
            Type.TLSA,
            Type.TXT);

    private final NameServers upstream;
    private final ClosedRanges closed;
    private final Permissions permissions;
    private final Denials denials;
    private final int maxInFlight;
    private final Allowance allowance = new Allowance(QUERIES_PER_SECOND, QUERY_BURST);
    private int inFlight;

    public Resolver(
            NameServers upstream, ClosedRanges closed, Permissions permissions, Denials denials, int maxInFlight) {
        this.upstream = upstream;
        this.closed = closed;
        this.permissions = permissions;
        this.denials = denials;
        this.maxInFlight = maxInFlight;
    }

    /** Called on the gateway's loop, where it also responds. */
    void answer(EventLoop loop, Message query, Consumer<Message> respond) {
        Record question = query.getQuestion();
        if (!allowance.take()) {
            respond.accept(response(query, Rcode.REFUSED));
        } else if (query.getHeader().getCount(Section.QUESTION) != 1) {
            respond.accept(response(query, Rcode.FORMERR));
        } else if (query.getHeader().getOpcode() != Opcode.QUERY || question.getDClass() != DClass.IN) {
            respond.accept(response(query, Rcode.NOTIMP));
        } else if (!permissions.policy().resolves(nameOf(question))) {
            respond.accept(deny(query, Reason.NOT_ALLOWED));
        } else if (!FORWARDED_TYPES.contains(question.getType())) {
            respond.accept(response(query, Rcode.NOERROR));
        } else if (inFlight >= maxInFlight) {
            respond.accept(response(query, Rcode.REFUSED));
        } else {
            inFlight++;
            var outcome = Background.run(loop, () -> resolve(query));
            var _ = outcome.addListener(_ -> {
                inFlight--;
                respond.accept(outcome.isSuccess() ? outcome.getNow() : response(query, Rcode.SERVFAIL));
            });
        }
    }

    private Message resolve(Message query) throws IOException {
        Record question = query.getQuestion();
        if (isReverseOfClosed(question.getName())) {
            return deny(query, Reason.CLOSED_RANGE);
        }
        NameServers.Found found = upstream.find(question.getName(), question.getType());
        List<Record> records = found.records();
        if (question.getType() == Type.A || question.getType() == Type.AAAA) {
            records = reachable(nameOf(question), records);
            List<InetAddress> addresses =
                    records.stream().map(Resolver::addressOf).toList();
            if (!permissions.open(nameOf(question), addresses)) {
                return deny(query, Reason.NOT_ALLOWED);
            }
        }
        Message response = response(query, found.rcode());
        found.aliases().forEach(alias -> response.addRecord(capped(alias), Section.ANSWER));
        records.forEach(record -> response.addRecord(capped(record), Section.ANSWER));
        return response;
    }

    /** The names of the host's private network are none of the guest's business. */
    private boolean isReverseOfClosed(Name name) {
        try {
            return closed.isClosed(ReverseMap.fromName(name));
        } catch (UnknownHostException _) {
            return false;
        }
    }

    private List<Record> reachable(String name, List<Record> records) {
        List<Record> kept = new ArrayList<>();
        for (Record record : records) {
            InetAddress address = addressOf(record);
            // The JDK reads a mapped IPv6 address as IPv4.
            if (address.getAddress().length == record.rdataToWireCanonical().length && !closed.isClosed(address)) {
                kept.add(record);
            }
        }
        if (kept.size() < records.size()) {
            denials.add("dns", name, 0, Reason.CLOSED_RANGE, 1);
        }
        return kept.subList(0, Math.min(kept.size(), MAX_ADDRESSES));
    }

    /** The address in an A or AAAA record. */
    public static InetAddress addressOf(Record record) {
        try {
            return InetAddress.getByAddress(record.rdataToWireCanonical());
        } catch (UnknownHostException cause) {
            throw new IllegalArgumentException("not an address record", cause);
        }
    }

    /** libc takes NXDOMAIN as final, but retries REFUSED until its time is up. */
    private Message deny(Message query, Reason reason) {
        denials.add("dns", nameOf(query.getQuestion()), 0, reason, 1);
        return response(query, Rcode.NXDOMAIN);
    }

    private static String nameOf(Record question) {
        return question.getName().canonicalize().toString(true);
    }

    private static Record capped(Record record) {
        long ttl = Math.min(record.getTTL(), MAX_TTL_SECONDS);
        return Record.newRecord(record.getName(), record.getType(), DClass.IN, ttl, record.rdataToWireCanonical());
    }

    private static Message response(Message query, int rcode) {
        Message response = new Message(query.getHeader().getID());
        response.getHeader().setOpcode(query.getHeader().getOpcode());
        response.getHeader().setRcode(rcode);
        response.getHeader().setFlag(Flags.QR);
        response.getHeader().setFlag(Flags.RA);
        if (query.getHeader().getFlag(Flags.RD)) {
            response.getHeader().setFlag(Flags.RD);
        }
        if (query.getQuestion() != null) {
            response.addRecord(query.getQuestion(), Section.QUESTION);
        }
        if (query.getOPT() != null) {
            response.addRecord(new OPTRecord(MAX_DATAGRAM_BYTES, 0, 0), Section.ADDITIONAL);
        }
        return response;
    }
}
