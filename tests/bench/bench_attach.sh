#!/bin/bash
# SPDX-License-Identifier: MIT
# How long attaching and detaching hold up the target, by its own clock; and what following costs.
# shellcheck source=tests/lib/bench.sh
. "$(dirname "$0")/../lib/bench.sh"

awk 'BEGIN { for (i = 0; i < 3000; i++) printf "long f%d(long *p) { return p[%d] * p[1] + %d; }\n", i, i, i }' >more.c
gcc -O2 -pthread -o stopwatch "$ROOT/tests/session/programs/stopwatch.c" more.c || exit 1

# pause THREADS COMMAND...: the longest pause of a fresh target while COMMAND runs on its pid.
pause() {
	rm -f out
	./stopwatch "$1" >out &
	shift
	wait_for 10 grep -qs ready out && "$@" $! || return 1
	kill $! && wait $! && tail -n 1 out
}
attach() { "$PERCALL" attach -q --for 0.1 -o p -p "$1"; }
leave_alone() { sleep 0.15; }

for threads in 1 64; do
	for _ in 1 2 3 4 5 6 7 8 9; do
		pause $threads attach >>attached.$threads || exit 1
		pause $threads leave_alone >>alone.$threads || exit 1
	done
	target "longest pause at attach or detach, $threads-thread target" "$(median attached.$threads)" \
		ms '<=' 20 "$(spread attached.$threads); left alone $(calc "$(median alone.$threads)")"
done

# shellcheck disable=SC2016
script='i=0; while [ $i -lt 200 ]; do /bin/true; i=$((i + 1)); done'
for _ in 1 2 3 4 5; do
	seconds "$PERCALL" run -q -o p -- /bin/true >>empty || exit 1
	seconds "$PERCALL" run -q -o p -- sh -c "$script" >>followed || exit 1
	seconds sh -c "$script" >>plain || exit 1
done
row "percall run -- true" "$(calc "$(median empty) * 1e3")" ms "$(spread empty)"
row "added to each program that a script starts" \
	"$(calc "($(median followed) - $(median plain) - $(median empty)) * 1e3 / 200")" ms "$(spread followed)"

echo 'int f(int x) { return x + 1; }' >one.c
gcc -O2 -shared -fPIC -o one.so one.c && gcc -O2 -o hoard "$ROOT/tests/patch/programs/hoard.c" || exit 1
for i in {1..1000}; do cp one.so "lib$i.so"; done
loading=$(seconds "$PERCALL" run -q -o p -- ./hoard ./lib*.so) || exit 1
row "added to each dlopen, of 1,000" "$(calc "$loading - $(seconds ./hoard ./lib*.so)")" ms
