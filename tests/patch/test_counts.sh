#!/bin/bash
# SPDX-License-Identifier: MIT
# Real programs: the same output, nearly every function probed, and the counts that callgrind gets.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tests/patch/callgrind.sh
. "$HERE/callgrind.sh"

# compare NAME PERCENT_EQUAL 'FILE...' COMMAND...
compare() {
	local name=$1 percent=$2
	shift 2
	against_callgrind "$@"
	echo "# $name: $executed functions ran, $probed had probes, $equal counts are equal"
	check "$name: same output" cmp plain.out percall.txt
	between "$name: functions that ran" "$executed" 250 100000
	between "$name: 99% are probed" "$probed" "$executed * 0.99" "$executed"
	between "$name: $percent% of counts are equal" "$equal" "$probed * $percent / 100" "$probed" ||
		head -20 differences | sed 's/^/#   /'
}

compare Duktape 100 "$BUILD/demo/duk" "$BUILD/demo/duk" "$PROGRAMS/mixed.js"

sqlite=$(command -v sqlite3)
compare SQLite 100 "$sqlite $(ldd "$sqlite" | awk '/libsqlite/ { print $3 }')" \
	"$sqlite" :memory: ".read $PROGRAMS/queries.sql"

# The rest hash addresses, so that a few functions that look things up do more or less each time.
# shellcheck disable=SC2016 # Perl's variables
PERL_HASH_SEED=1 compare Perl 99 /usr/bin/perl /usr/bin/perl -MText::Wrap -e \
	'$seen{sprintf "%x", $_ * $_ % 97}++ for 1 .. 2000; print wrap "", "", map "$_=$seen{$_}", sort keys %seen'

compiler=$(g++ -print-prog-name=cc1plus)
echo 'template <class T> T sum(T *p, int n) { return n ? *p + sum(p + 1, n - 1) : 0; }
	int f(int *p) { try { return sum(p, *p); } catch (...) { return 0; } }' >sum.cc
compare "GCC's C++ compiler" 99 "$compiler" "$compiler" -quiet -O2 -frandom-seed=1 sum.cc -o -
