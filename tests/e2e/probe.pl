# Prints what becomes of each PROTOCOL,HOST,PORT: open, refused, unknown (the name) or silent.
use strict;
use Socket qw(:DEFAULT getaddrinfo);

sub probe {
    my ($protocol, $host, $port) = @_;
    my $type = $protocol eq "tcp" ? SOCK_STREAM : SOCK_DGRAM;
    my ($error, $found) = getaddrinfo($host, $port, {socktype => $type});
    return "unknown" if $error;
    socket(my $socket, $found->{family}, $type, 0) or die "socket: $!";
    my $reached = connect($socket, $found->{addr})
        && ($protocol eq "tcp" || (send($socket, "ping", 0) && defined recv($socket, my $echo, 99, 0)));
    return $reached ? "open" : "refused";
}

$SIG{ALRM} = sub { die "silent\n" };
for my $target (@ARGV) {
    alarm 20;
    print eval { probe(split /,/, $target) . "\n" } // $@;
}
