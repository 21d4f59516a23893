# SPDX-License-Identifier: MIT
# Matches, sorts, jumps out of a signal handler, and forks.
$| = 1;
$SIG{USR1} = sub { die "signal\n" };
while (my $n = <STDIN>) {
	my %seen;
	$seen{$_ * $n * 7919 % 10007}++ for 1 .. 10000;
	my $doubles = grep { /(\d)\1/ } sort keys %seen;
	eval { kill USR1 => $$; 1 while 1 };
	fork or exec 'sh', '-c', "exit $n";
	wait;
	print "$doubles $? $@";
}
