#!/bin/bash
# SPDX-License-Identifier: MIT
# percall.h on this machine: each source, each language, and the limits of an ordinary user.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/counter/common.sh
. "$HERE/common.sh"
stage

for program in software crowd hello; do
	must gcc "${COMPILE[@]}" "$HERE/programs/$program.c" "$BUILD/libpercall.a" -lm -o $program
done

for source in perf clock; do
	if ! has_source $source as_user; then
		skip "the $source source" "an ordinary user cannot have it here"
		continue
	fi
	check "$source: its checks run to the end" as_user env PERCALL_SOURCE=$source ./software $source
	[ "$(uname -m)" = x86_64 ] || continue
	must gcc "${COMPILE[@]}" "$HERE/programs/unsteady_x86_64.c" "$BUILD/libpercall.a" -o unsteady
	check "$source: the mock timer runs" env PERCALL_SOURCE=$source ./unsteady $source
done

export PERCALL_SOURCE=' Clock '
for compiler in 'gcc -std=c99' 'clang -std=c11' 'gcc -std=c2x' 'g++ -x c++ -std=c++'{11,23} \
	'clang++ -x c++ -std=c++20'; do
	for level in -O0 -O2; do
		# shellcheck disable=SC2086 # a command with its options
		must $compiler $level -Wall -Wextra -Wshadow -Wconversion -Werror -finstrument-functions \
			"$HERE/programs/hello.c" "${WITH_PERCALL[@]}" -o shared
		is "$compiler $level, shared" "$(./shared ticks)" 'clock counts'
	done
done
must gcc "${COMPILE[@]}" -static -Wl,--fatal-warnings,--gc-sections "$HERE/programs/hello.c" \
	"$BUILD/libpercall.a" -o static
is 'static, with no warning from the linker' "$(./static ticks)" 'clock counts'
is 'the library needs only libc' "$(readelf -d "$BUILD/libpercall.so" | grep NEEDED | grep -vcE 'libc\.so|ld-linux')" 0
if [ "$(uname -m)" = x86_64 ]; then
	is 'the code that probes call uses no vector register' \
		"$(objdump -d "$BUILD"/lib/counter/*.o | grep -cE '%[xyz]mm')" 0
	is 'and no function of libc' \
		"$(nm -u "$BUILD"/lib/counter/*.o | awk '$1 == "U" && $2 !~ /^(percall_|_)/ { print $2 }')" ''
fi

# A gap needs a system call, and each one under a tracer makes a gap; that must not feed itself.
strace -o trace -e trace=clock_gettime ./hello ticks 1000000 >/dev/null
between 'clock: a million reads under strace make few system calls' "$(grep -c THREAD_CPUTIME trace)" 1 2000
like 'a source that lacks the event says so' "$(./hello cycles)" 'no source at hand'
like 'an unknown source is an error' "$(PERCALL_SOURCE=tsc ./hello ticks)" malformed
unset PERCALL_SOURCE

is 'an unknown event' "$(./hello cylces)" 'no event has that name'
like 'an empty list' "$(./hello ' , ')" malformed
like 'too many events' "$(./hello "$(printf 'ticks,%.0s' {1..17})")" 'at most 16'
like 'a static program says why it lacks the names of libpfm4' "$(./static RETIRED_OPS)" 'dynamically linked'

if [ -e /dev/percall ] || ! has_source perf as_user; then
	skip 'falling back from perf' 'perf is not the best source here'
	exit
fi
is 'perf is chosen where it works' "$(as_user ./hello ticks)" 'perf counts'
is "libpfm4's names work" "$(./hello perf::TASK-CLOCK)" 'perf counts'
is 'under seccomp, the clock takes over' "$(./deny_perf ./hello ticks)" 'clock counts'
like 'and hardware events name the cause' "$(./deny_perf ./hello cycles)" seccomp

if threads=$(past_allowance); then
	like 'ulimit -l 0: threads past the allowance get the clock' \
		"$(ulimit -l 0 && as_user ./crowd "$threads" ticks)" '^perf [1-9][0-9]* clock [1-9][0-9]* refused 0'
else
	skip 'ulimit -l 0' 'the allowance here is too large to use up'
fi
is 'ulimit -n 64: 100 sets take no descriptor' "$(ulimit -n 64 && ./crowd 100 ticks)" \
	'perf 100 clock 0 refused 0 files 20'
is 'those that need one leave most to the program' "$(ulimit -n 64 && ./crowd 100 minor-faults)" \
	'perf 16 clock 0 refused 84 files 20'
