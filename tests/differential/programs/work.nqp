# SPDX-License-Identifier: MIT
# Gets hot, collects garbage, and catches exceptions.
sub step(int $sum, int $i) { ($sum * 31 + $i) % 10007 }

while stdin().get -> $line {
    my int $sum := +$line;
    my int $i := 0;
    my @words;
    while $i++ < 20000 {
        $sum := step($sum, $i);
        @words.push(~$sum);
        try nqp::die("again") unless $i % 1000;
    }
    say($sum, " ", nqp::chars(nqp::join("", @words)));
    stdout().flush;
}
