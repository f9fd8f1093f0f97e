"""A sandbox reaches what its policy allows and nothing else, whatever happens to it or to hostd."""

import json
import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from guest import in_parallel, sh, wait_for_file
from internet import ECHO_PORT, HOST_ADDRESSES, SERVICES_ADDRESS
from internet.content import README
from netns import ip
from ramet import Egress
from stack import wait_until

PROBE = Path(__file__).with_name("probe.pl").read_text()
ONLY_ONE = Egress(allow=["one.test"])

# For each line of a stream it tries both sites, and reports to the first. It needs no disk.
REMOTE_PROBE = r"""
exec 3<>/dev/tcp/$ONE/80
printf 'GET /stream/orders HTTP/1.1\r\n\r\n' >&3
while read -r order <&3; do
    [[ $order == round* ]] || continue
    reached=
    for address in $TARGETS; do : <>/dev/tcp/$address/7 && reached+=,$address; done
    printf 'GET /%s HTTP/1.0\r\n\r\n' "$order$reached" >/dev/tcp/$ONE/80
done
"""
# More flows than a sandbox may have, and the last of them slowly enough not to be dropped.
MANY_FLOWS = """
socket(my $socket, AF_INET, SOCK_DGRAM, 0) or die;
for my $number (1 .. 2150) {
    send($socket, "x", 0, sockaddr_in(10000 + $number, inet_aton($ARGV[0])));
    select(undef, undef, undef, 0.005) if $number > 1900;
}
"""
LISTENER = """
$held = IO::Socket::IP->new(LocalHost => "::", V6Only => 0, LocalPort => 7, Listen => 9) or die;
exit if fork;
close STDOUT; close STDERR; sleep;
"""
FOREIGN_TABLE = """
table inet neighbour {
    chain forward { type filter hook forward priority 5; udp dport 9 drop; }
}
"""


def tcp(host, port=ECHO_PORT):
    return f"tcp,{host},{port}"


def ways_to(site):
    """By name first, which is what opens the addresses."""
    hosts = (site.name, site.ipv4, site.ipv6)
    return [f"{protocol},{host},{ECHO_PORT}" for host in hosts for protocol in ("tcp", "udp")]


def assert_outcomes(sandbox, expected):
    printed = sh(sandbox, ["perl", "-e", PROBE, *expected])
    assert dict(zip(expected, printed.split(), strict=True)) == expected


def assert_reaches_only(sandbox, allowed, other):
    contacts = len(other.contacts)
    refusals = {way: "unknown" if other.name in way else "refused" for way in ways_to(other)}
    assert_outcomes(sandbox, dict.fromkeys(ways_to(allowed), "open") | refusals)
    assert len(other.contacts) == contacts


def denials(sandbox):
    return {(d.protocol, d.host, d.port, d.reason): d.count for d in sandbox.denials()}


def slot_of(host, sandbox):
    vm_id = host.vm_id(sandbox.sandbox_id)
    return next(path for path, holder in host.held_slots().items() if holder == vm_id)


def output(*command, slot=None, script=None):
    entry = ["nsenter", f"--net={slot}"] if slot else []
    return subprocess.check_output([*entry, *command], input=script, text=True)


@contextmanager
def hostd_down(stack):
    supervisor = stack.pid("host-supervisor")
    assert stack.owns(supervisor)
    os.kill(supervisor, signal.SIGSTOP)
    try:
        killed = stack.kill("hostd")
        yield
    finally:
        os.kill(supervisor, signal.SIGCONT)
    stack.wait_for_restart("hostd", killed)


def test_git_and_pip_work_in_a_sandbox_and_its_fork(client, internet):
    parent = client.sandbox("python")
    parent.write_file("/tmp/ca.pem", internet.content.authority.read_bytes())
    child = parent.fork()
    script = """
        git -c http.sslCAInfo=/tmp/ca.pem clone --quiet https://one.test/repository.git
        pip install --quiet --no-compile --disable-pip-version-check --target site \
            --cert /tmp/ca.pem --index-url https://two.test/simple/ greeting
        cat repository/README; ls site/greeting*.py
    """
    printed = in_parallel(lambda each: sh(each, ["sh", "-ec", script]), [parent, child])
    assert printed == [f"{README}site/greeting.py"] * 2
    assert {request.client_address for request in internet.one.requests} <= set(HOST_ADDRESSES)


@pytest.mark.lab
def test_an_allow_list_holds_after_a_fork_a_resume_and_a_change(client, internet):
    one, two = internet.one, internet.two
    parent = client.sandbox(egress=ONLY_ONE)
    # An address is closed until the resolver has given it out.
    assert_outcomes(parent, {tcp(one.ipv4): "refused", tcp(one.ipv6): "refused"})
    assert_reaches_only(parent, one, two)

    child = parent.fork()
    assert_outcomes(child, {tcp(one.ipv4): "open", tcp(one.ipv6): "open"})
    assert_reaches_only(child, one, two)
    child.pause()
    child.resume()
    assert_reaches_only(child, one, two)
    assert two.name not in {query.name for query in internet.names.queries}

    parent.update(egress=Egress(allow=[two.name]))
    assert_reaches_only(parent, two, one)
    assert_reaches_only(child, one, two)
    parent.update(egress=Egress.OPEN)
    assert_outcomes(parent, dict.fromkeys(ways_to(one) + ways_to(two), "open"))
    assert_reaches_only(parent.fork(egress=ONLY_ONE), one, two)


def test_rules_open_only_their_ports_and_never_another_resolver(client, internet):
    one, two = internet.one, internet.two
    rules = ["*.one.test:80", f"{two.ipv4}:8000-8100", "[2001:db8:2::/48]:443", SERVICES_ADDRESS]
    sandbox = client.sandbox(egress=Egress(allow=rules))
    expected = {
        tcp("one.test", 80): "unknown",
        tcp("a.one.test", 80): "open",
        tcp("a.one.test", 8080): "refused",
        tcp(two.ipv4, 8080): "open",
        tcp(two.ipv4, 443): "refused",
        tcp(two.ipv6, 443): "open",
        tcp(two.ipv6, 8080): "refused",
        tcp(SERVICES_ADDRESS, 3128): "open",
        tcp(SERVICES_ADDRESS, 53): "refused",
        f"udp,{SERVICES_ADDRESS},53": "refused",
    }
    assert_outcomes(sandbox, expected)
    refused = [way for way, outcome in expected.items() if outcome != "open"]
    sandbox.update(egress=Egress.OPEN)
    assert_outcomes(sandbox, dict.fromkeys(refused, "open"))
    sandbox.update(egress=Egress(allow=[]))
    assert_outcomes(sandbox, {tcp(one.name): "unknown", tcp(one.ipv4): "refused"})


def test_a_change_ends_only_the_connections_that_it_forbids(sandbox, internet, background):
    kept, cut = internet.one, internet.two
    readers = {}
    for site in (kept, cut):
        # A reader learns of the end only when it sends something.
        curl = "curl --silent --no-buffer --keepalive-time 3"
        command = f"{curl} --output {site.name} http://{site.name}/stream/text"
        readers[site] = background(sandbox.exec, command)
        site.stream("text").put("before\n")
        wait_for_file(sandbox, site.name)

    sandbox.update(egress=ONLY_ONE)
    for site in (kept, cut):
        site.stream("text").put("after\n")
    kept.stream("text").put(None)
    assert readers[kept].result().exit_code == 0
    assert readers[cut].result().exit_code != 0
    assert sh(sandbox, "cat one.test two.test").split() == ["before", "after", "before"]


def test_the_host_and_a_sibling_are_closed_under_every_policy(client, host, internet):
    sandbox = client.sandbox()
    sibling = sandbox.fork()
    sh(sibling, ["perl", "-MIO::Socket::IP", "-e", LISTENER])
    assert_outcomes(sibling, {tcp("192.0.0.2"): "open", tcp("fdca:7a3e:7::2"): "open"})
    shown = output("ip", "-json", "address", "show", "uplink", slot=slot_of(host, sibling))
    sibling_addresses = [each["local"] for each in json.loads(shown)[0]["addr_info"]]
    assert len(sibling_addresses) == 2

    # The host gains this one after the sandbox's rules were written.
    late_address = "198.51.100.77"
    with socket.create_server(("", 0), family=socket.AF_INET6, dualstack_ipv6=True) as server:
        port = server.getsockname()[1]
        ip(f"address add {late_address} dev lo")
        try:
            own = [*HOST_ADDRESSES, late_address]
            for address in own:
                socket.create_connection((address, port)).close()
            closed = [tcp(each, port) for each in (*own, "192.0.0.1", "fdca:7a3e:7::1")]
            closed += map(tcp, sibling_addresses)
            expected = dict.fromkeys(closed, "refused") | {tcp(internet.one.ipv6): "open"}
            assert_outcomes(sandbox, expected)
            sandbox.update(egress=Egress(allow=["0.0.0.0/0", "::/0", *own, *sibling_addresses]))
            assert_outcomes(sandbox, expected)
        finally:
            ip(f"address delete {late_address}/32 dev lo")
    assert denials(sandbox)["tcp", HOST_ADDRESSES[0], port, "closed_range"] == 2

    ranges = output("nft", "list chain inet verdicts ranges", slot=slot_of(host, sandbox))
    assert "169.254.0.0/16" in ranges


def test_a_name_cannot_be_rebound_to_a_closed_address(client, internet):
    sandbox = client.sandbox(egress=Egress(allow=["moving.test"]))
    with socket.create_server(("", 0), family=socket.AF_INET6, dualstack_ipv6=True) as server:
        port = server.getsockname()[1]
        internet.names.set("moving.test", internet.one.ipv4, ttl_seconds=0)
        assert_outcomes(sandbox, {tcp("moving.test"): "open"})
        internet.names.set("moving.test", *HOST_ADDRESSES, ttl_seconds=0)
        direct = {tcp(address, port): "refused" for address in HOST_ADDRESSES}
        assert_outcomes(sandbox, {tcp("moving.test", port): "unknown"} | direct)
    assert ("dns", "moving.test", None, "closed_range") in denials(sandbox)


def test_a_guest_cannot_use_another_source_address(sandbox, internet):
    fetch = f"curl --silent --max-time 2 http://{internet.one.ipv4}/ --interface"
    sh(sandbox, "ip address add 192.0.0.3/29 dev eth0")
    assert sandbox.exec(f"{fetch} 192.0.0.3").exit_code != 0
    assert internet.one.contacts == []
    assert sh(sandbox, f"{fetch} 192.0.0.2 --max-time 60") == internet.one.name


def test_a_guest_that_uses_up_its_connections_leaves_its_sibling_theirs(sandbox, internet):
    sibling = sandbox.fork()
    way = tcp(internet.one.ipv4)
    assert_outcomes(sandbox, {way: "open"})
    sh(sandbox, ["perl", "-MSocket", "-e", MANY_FLOWS, internet.two.ipv4])
    assert_outcomes(sandbox, {way: "refused"})
    assert_outcomes(sibling, {way: "open"})


def test_denials_are_counted(client, internet):
    two = internet.two
    sandbox = client.sandbox(egress=ONLY_ONE)
    assert sandbox.denials() == []
    assert_reaches_only(sandbox, internet.one, two)
    first = denials(sandbox)
    assert first.pop(("dns", two.name, None, "not_allowed")) >= 2
    assert first == {
        (protocol, address, ECHO_PORT, "not_allowed"): 1
        for protocol in ("tcp", "udp")
        for address in (two.ipv4, two.ipv6)
    }
    assert_outcomes(sandbox, {tcp(two.ipv4): "refused"})
    latest = sandbox.denials()[0]
    assert (latest.protocol, latest.host, latest.count) == ("tcp", two.ipv4, 2)


def test_doctor_gives_the_remedy_for_a_firewall_that_drops_forwarded_packets(stack):
    chain = "inet strict forward"
    output("nft", "add table inet strict")
    try:
        output("nft", f"add chain {chain} {{ type filter hook forward priority 0; policy drop; }}")
        warning = re.search(r"warn +network: .*`nft '(.*)'`", stack.run("doctor"))
        assert warning
        output("nft", warning[1])
        assert re.search(r"ok +network: IPv4 and IPv6", stack.run("doctor"))
    finally:
        output("nft", "delete table inet strict")


@pytest.mark.lab
def test_the_policy_holds_while_hostd_is_down(stack, host, client, internet):
    one, two = internet.one, internet.two
    sandbox = client.sandbox(egress=ONLY_ONE)
    assert_reaches_only(sandbox, one, two)
    unlucky = sandbox.fork()
    answers = host.vm_folder(unlucky.sandbox_id) / "answers.json"
    assert_outcomes(unlucky, {tcp(one.ipv4): "open"})
    sandbox.write_file("/dev/shm/probe", REMOTE_PROBE)
    variables = {"ONE": one.ipv4, "TARGETS": f"{one.ipv4} {two.ipv4} {one.ipv6} {two.ipv6}"}
    sh(sandbox, "sync; bash /dev/shm/probe >/dev/null 2>&1 &", env=variables)

    def assert_round(name):
        one.stream("orders").put(f"\n{name}\n")
        report = wait_until(lambda: [r.path for r in one.requests if name in r.path], name)
        assert report == [f"/{name},{one.ipv4},{one.ipv6}"]

    output("nft", "-f", "-", script=FOREIGN_TABLE)
    try:
        foreign = output("nft", "--handle", "list", "table", "inet", "neighbour")
        assert_round("round1")
        with hostd_down(stack):
            assert_round("round2")
            answers.write_text("damaged")
        assert_round("round3")
        assert output("nft", "--handle", "list", "table", "inet", "neighbour") == foreign
    finally:
        output("nft", "delete", "table", "inet", "neighbour")
    assert denials(sandbox)["tcp", two.ipv6, ECHO_PORT, "not_allowed"] == 4
    assert two.contacts == []

    # A network that cannot be taken over is closed, and its sandbox lives.
    assert unlucky.exec(["curl", "--max-time", "2", f"http://{one.ipv4}/"]).exit_code != 0

    # The new hostd knows what the old one answered, and resolves names again.
    sandbox.update(egress=Egress(allow=["one.test", "three.test"]))
    assert_round("round4")
    assert_reaches_only(sandbox, one, two)
