package dev.ramet.hostd.gateway;

import java.io.Closeable;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.SocketException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Flags;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.Section;
import org.xbill.DNS.Type;

/** A name server on loopback. It leaves aliases for its client to follow. */
final class FakeDns implements Closeable {
    final List<Message> queries = new CopyOnWriteArrayList<>();
    /** Added to every answer, whatever was asked. */
    final List<Record> strays = new CopyOnWriteArrayList<>();

    private final List<Record> records = new CopyOnWriteArrayList<>();
    private final DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress());

    FakeDns() throws SocketException {
        Thread.ofVirtual().start(this::serve);
    }

    static Record record(String name, int type, String data) throws IOException {
        return Record.fromString(Name.fromString(name, Name.root), type, DClass.IN, 86_400, data, Name.root);
    }

    void add(String name, int type, String data) throws IOException {
        records.add(record(name, type, data));
    }

    String address() {
        return "127.0.0.1:" + socket.getLocalPort();
    }

    private void serve() {
        try {
            while (true) {
                DatagramPacket packet = new DatagramPacket(new byte[4096], 4096);
                socket.receive(packet);
                Message query = new Message(Arrays.copyOf(packet.getData(), packet.getLength()));
                queries.add(query);
                packet.setData(answer(query).toWire());
                socket.send(packet);
            }
        } catch (IOException _) {
            // It has been closed.
        }
    }

    private Message answer(Message query) {
        Record question = query.getQuestion();
        List<Record> named = records.stream()
                .filter(record -> record.getName().equals(question.getName()))
                .toList();
        Message response = new Message(query.getHeader().getID());
        response.getHeader().setFlag(Flags.QR);
        response.getHeader().setRcode(named.isEmpty() ? Rcode.NXDOMAIN : Rcode.NOERROR);
        response.addRecord(question, Section.QUESTION);
        named.stream()
                .filter(record -> record.getType() == question.getType() || record.getType() == Type.CNAME)
                .forEach(record -> response.addRecord(record, Section.ANSWER));
        strays.forEach(record -> response.addRecord(record, Section.ANSWER));
        return response;
    }

    @Override
    public void close() {
        socket.close();
    }
}
