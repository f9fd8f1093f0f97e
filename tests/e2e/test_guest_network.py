"""The guest's own side of the network: its card, its resolver, and its connections in a copy."""

import httpx
import pytest

from guest import sh
from internet import ECHO_PORT
from stack import TIME_SCALE, wait_until

# Leaves a process blocked in a read of each connection. It logs how the read ends.
HOLD_CONNECTIONS = """
use Socket qw(:addrinfo SOCK_STREAM);
sub endpoint { (getaddrinfo(@_, {flags => AI_NUMERICHOST, socktype => SOCK_STREAM}))[1] }
sub record { open my $log, '>>', "/dev/shm/$_[0]"; print $log "$_[1]\\n" }

my $any = endpoint('0.0.0.0', 7);
socket my $listener, $any->{family}, SOCK_STREAM, 0;
bind $listener, $any->{addr} and listen $listener, 16 or die $!;
for my $address (@ARGV) {
    my $peer = endpoint($address, 7);
    socket my $connection, $peer->{family}, SOCK_STREAM, 0;
    connect $connection, $peer->{addr} or die "$address: $!";
    next if fork;
    record $address, defined sysread($connection, my $data, 1) ? 'ended' : "$!";
    exit;
}
fork or sleep;
"""

# Starts a response, and logs how its next read ends.
SERVE_ON_THE_CARD = """
use Socket;
socket my $listener, AF_INET, SOCK_STREAM, 0;
bind $listener, sockaddr_in(8000, inet_aton('192.0.0.2')) and listen $listener, 1 or die $!;
exit if fork;
accept my $connection, $listener;
syswrite $connection, "HTTP/1.1 200 OK\\r\\n\\r\\nstarted\\n" if sysread $connection, $_, 9999;
my $outcome = defined sysread($connection, $_, 1) ? 'ended' : "$!";
open my $log, '>', '/dev/shm/server';
print $log $outcome;
"""


def logged(sandbox, name):
    log = f"/dev/shm/{name}"
    return wait_until(lambda: sandbox.exec(["cat", log]).stdout, log).strip()


def connected(sandbox):
    """The addresses to which the guest has a connection."""
    listing = sh(sandbox, f"ss -Htn state established dport = {ECHO_PORT}")
    return {line.split()[-1].rpartition(":")[0].strip("[]") for line in listing.splitlines()}


def packets(sandbox):
    """How many its card has received and sent."""
    counters = sandbox.read_file("/proc/net/dev").decode().partition("eth0:")[2].split()
    return counters[1], counters[9]


@pytest.mark.lab
def test_a_copy_loses_its_outside_connections_at_once_and_no_others(sandbox, internet):
    outside = {internet.one.ipv4, internet.one.ipv6, f"::ffff:{internet.two.ipv4}"}
    inside = {"127.0.0.1", "192.0.0.2"}
    sh(sandbox, ["perl", "-e", HOLD_CONNECTIONS, *outside, *inside])

    def assert_reset(copy):
        assert connected(copy) == inside
        for address in outside:
            assert logged(copy, address) == "Software caused connection abort"
        sh(copy, ["bash", "-c", f": >/dev/tcp/127.0.0.1/{ECHO_PORT}"])
        assert sh(copy, "curl -sS one.test") == "one.test"

    assert_reset(sandbox.fork())
    assert connected(sandbox) == outside | inside
    assert sh(sandbox, "ls /dev/shm") == ""

    sandbox.pause()
    sandbox.resume()
    assert_reset(sandbox)


def test_a_stream_finds_a_server_on_the_card_and_is_reset_only_in_a_fork(sandbox):
    sh(sandbox, ["perl", "-e", SERVE_ON_THE_CARD])
    url = httpx.URL(sandbox.expose(8000, public=True).url)
    # Not every resolver knows *.localhost.
    address, headers = url.copy_with(host="127.0.0.1"), {"Host": url.netloc.decode()}
    with httpx.stream("GET", address, headers=headers, timeout=120 * TIME_SCALE) as response:
        lines = response.iter_lines()
        assert next(lines) == "started"
        assert logged(sandbox.fork(), "server") == "Connection reset by peer"
        assert sh(sandbox, "ls /dev/shm") == ""


def test_no_packet_wakes_a_guest_or_a_fork_that_leaves_the_network_alone(sandbox):
    before = packets(sandbox)
    child = sandbox.fork().fork()
    assert (packets(sandbox), packets(child)) == (before, before)

    sh(child, "getent hosts one.test")
    assert packets(child) != before


def test_a_boot_from_the_disk_mends_the_resolver(client, sandbox):
    sh(sandbox, "ln -sf /run/systemd/resolve/stub-resolv.conf /etc/resolv.conf && sync")
    booted = client.restore(sandbox.snapshot(), disk_only=True)
    assert sh(booted, "curl -sS one.test") == "one.test"
