# SPDX-License-Identifier: MIT
# make-input.pl text|wav|ppm|y4m: prints data with both patterns and noise, so that coders use many
# of their routines. It is the same each time.
use strict;
srand 1;

# A sample of a picture whose upper half moves one way and whose lower half another.
sub pixel {
	my ($x, $y, $frame) = @_;
	$x += $y < 64 ? 1.5 * $frame : -3 * $frame;
	return 110 + 60 * sin($x / 9) * cos($y / 13) + 40 * (($x / 24 + $y / 16) % 2) + rand 8;
}

sub plane {
	my ($width, $height, $frame) = @_;
	return pack 'C*', map { pixel $_ % $width, int($_ / $width), $frame } 0 .. $width * $height - 1;
}

my %make = (
	text => sub {
		my @words = map { join '', map { chr 97 + rand 26 } 0 .. rand 9 } 1 .. 3000;
		print join(' ', int rand 1e6, map { $words[rand rand @words] } 0 .. rand 12), "\n" for 1 .. 8000;
	},
	wav => sub {
		my $data = pack 's<*', map { 9000 * sin($_ * $_ / 4e6) + 5000 * sin($_ / 11) + rand 900 } 1 .. 132300;
		print pack('a4 V a8 V v v V V v v a4 V', 'RIFF', 36 + length $data, 'WAVEfmt ', 16, 1, 2,
			44100, 176400, 4, 16, 'data', length $data), $data;
	},
	ppm => sub { print "P6\n320 240\n255\n", plane 960, 240, 0 },
	y4m => sub {
		print "YUV4MPEG2 W192 H128 F25:1 Ip A1:1 C420jpeg\n";
		print "FRAME\n", plane(192, 128, $_), plane(96, 128, $_ / 2) for 1 .. 9;
	},
);
$make{$ARGV[0]}->();
