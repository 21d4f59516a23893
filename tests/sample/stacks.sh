# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Questions about sampled stacks. Source it after tap.sh.

PROGRAMS=$ROOT/tests/sample/programs

# build NAME [FLAG...]: compiles a program of this folder, optimised and without frame pointers.
build() {
	must "${CC:-gcc}" -O2 -g -fomit-frame-pointer -D_GNU_SOURCE -I"$ROOT" -pthread -o "$1" \
		"$PROGRAMS/$1.c" "${@:2}"
}

# stacks PROFILE: prints "outer;inner SAMPLES" for each path that has some.
stacks() { "$PERCALL" report --format folded -e samples "$1" | sed -E 's/ \[[^];]*\]//g'; }

# count PROFILE REGEX: how many samples have a stack that matches.
count() { stacks "$1" | R=$2 awk '{ n = $NF; sub(/ [^ ]*$/, "") } $0 ~ ENVIRON["R"] { sum += n } END { print sum + 0 }'; }

# share PROFILE REGEX [AMONG]: the same, in percent of those that match AMONG.
share() { awk "BEGIN { print 100 * $(count "$1" "$2") / ($(count "$1" "${3:-.}") + 1e-9) }"; }

# all_match NAME PROFILE REGEX AMONG: some samples match AMONG, and each of those matches REGEX.
all_match() {
	local strays
	strays=$(stacks "$2" | sed 's/ [^ ]*$//' | grep -E -- "$4" | grep -vE -- "$3")
	[ "$(count "$2" "$4")" -gt 0 ] || strays="no sample matches $4"
	is "$1" "$strays" ""
}

# stop PID: kills a background job, and waits for it.
stop() { { kill -KILL "$1" && wait "$1"; } 2>/dev/null || true; }

# has_perf: whether this user may sample with perf.
has_perf() {
	"$PERCALL" run -q --mode sample -o probe.out -- true && [ "$(query probe.out .source)" = perf ]
}

# each_source FUNCTION: calls it with "perf" and with "clock".
each_source() {
	if has_perf; then "$1" perf; else skip "$1 with perf" "perf_event_open is denied"; fi
	SPIN_ON_TICKS=1 "$1" clock
}

# on_one_cpu: from now on. A host that pauses a virtual CPU then stops the tool and the program
# alike, so that no ring overflows meanwhile.
on_one_cpu() {
	must taskset -pc "$(first_cpu)" $$ >/dev/null
}
