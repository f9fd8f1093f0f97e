# Holds pages of memory, each stamped with its number and the round in which it was last written.
# It takes one command at a time from the pipe `ask`, and answers on the pipe `answer`:
#
#   stamp ROUND FIRST STEP   writes pages FIRST, FIRST + STEP, ...
#   check EVEN ODD           counts the pages that do not show these rounds
use strict;
use warnings;

my $pages = shift;
my $filler = 'x' x 4088;
# Repeating in place keeps Perl from holding a second copy.
my $memory = 'x' x 4096;
$memory x= $pages;

sub stamp {
    my ($round, $page, $step) = @_;
    for (; $page < $pages; $page += $step) {
        substr($memory, $page * 4096, 8, pack('NN', $page, $round));
    }
    return 'stamped';
}

sub check {
    my @rounds = @_;
    my $wrong = 0;
    for my $page (0 .. $pages - 1) {
        $wrong++ if substr($memory, $page * 4096, 4096) ne pack('NN', $page, $rounds[$page % 2]) . $filler;
    }
    return "$wrong of $pages wrong";
}

while (1) {
    open(my $ask, '<', 'ask') or die "ask: $!";
    my ($command, @arguments) = split ' ', <$ask>;
    close $ask;
    my $outcome = $command eq 'stamp' ? stamp(@arguments) : check(@arguments);
    open(my $answer, '>', 'answer') or die "answer: $!";
    print $answer $outcome;
    close $answer;
}
