#!/bin/bash
# SPDX-License-Identifier: MIT
# percall top on a terminal: its first frame, its keys, and what watching costs either side.
# shellcheck source=tests/lib/bench.sh
. "$(dirname "$0")/../lib/bench.sh"
set -e
export LC_ALL=C.UTF-8

programs=$ROOT/tests/top/programs
gcc -O2 -o typist "$programs/typist.c"
gcc -O2 -pthread -DFUNCTIONS=5000 -o many "$programs/many.c" "${WITH_PERCALL[@]}"
gcc -O2 -pthread -DFUNCTIONS=100000 -o most "$programs/many.c" "${WITH_PERCALL[@]}"

start() {
	"$@" >progress &
	pid=$!
	sleep 0.3
}
stop() {
	kill $pid
	wait $pid || true
}
# figure KIND N: column N of the last line of that kind that typist printed.
figure() { awk -v kind="$1" -v n="$2" '$1 == kind { last = $n } END { print last }' typed; }

start ./many 64 500 20000
for _ in 1 2 3 4 5; do
	./typist function_ -- "$PERCALL" top -p $pid | cut -d ' ' -f 2
done >first
target "top -p, 5,000 functions, 64 threads: first frame" "$(median first)" ms '<=' 200 "$(spread first)"
./typist function_ +6 +15 -- "$PERCALL" top -p $pid >typed
target "  its CPU, with 500 functions in each thread" "$(figure watch 2)" "% core" '<=' 1
./typist function_ +4 +9 -- "$PERCALL" top -d 1.5 -p $pid >typed
row "  the same, held to a refresh every 1.5 s" "$(figure watch 2)" "% core"
stop

start ./many 64 5000 200000
./typist function_ +8 +15 -- "$PERCALL" top -p $pid >typed
target "  its CPU, with all 5,000 in each thread" "$(figure watch 2)" "% core" '<=' 1
stop

start ./many 4 1250 2000
./typist function_ +3 +6 -- "$PERCALL" top -d 0.01 -p $pid >typed
target "  its memory after 9 s at -d 0.01, over that after 3 s" \
	"$(calc "$(figure watch 3) / $(awk '$1 == "watch" { print $3; exit }' typed)")" x '<=' 1.1 "$(figure watch 3) KiB"
stop

# The cost of a round while a viewer that never refreshes keeps the probes on, and with another.
round_cost() {
	kill -USR1 $pid
	sleep 1.5
	kill -USR1 $pid
	sleep 0.02
	tail -n 2 progress | xargs | awk '{ print ($4 - $2) / ($3 - $1) }'
}
start ./many 1 5000 0
"$PERCALL" top -b -d 1000 -p $pid >/dev/null &
keeper=$!
sleep 0.5
for _ in 1 2 3 4 5; do
	alone=$(round_cost)
	./typist function_ +2 -- "$PERCALL" top -p $pid >/dev/null &
	sleep 0.4
	calc "100 * ($(round_cost) / $alone - 1)"
	wait $!
done >slowdown
target "  what it adds to a recorded program's CPU time" "$(median slowdown)" % '<=' 1 \
	"from $(sort -g slowdown | sed -n '1p;$p' | xargs printf '%.1f to %.1f')"
kill $keeper
stop

keys=(j j G k g L C T I '<' '>' P / 9 9 $'\r' n "\\" 1 2 $'\r' $'\e' $'\e' u $'\r' j $'\e' 2 j '*' 3 j 4 5 j 6 1)
report_keys() {
	awk '$1 == "key" { print $2 }' typed >keys
	target "$1: slowest key" "$(sort -g keys | tail -n 1)" ms '<=' 30 \
		"'$(grep ^key typed | sort -gk 2 | tail -n 1 | cut -d ' ' -f 4-)'; median $(median keys) ms"
	row "  most CPU time for a key" "$(awk '$1 == "key" { print $3 }' typed | sort -g | tail -n 1)" ms
}
start ./most 4 25000 100000
./typist function_ +2 "${keys[@]}" -- "$PERCALL" top -o most.out -p $pid >typed
report_keys "top -p, 100,000 functions"
stop
./typist function_ +0.5 "${keys[@]}" -- "$PERCALL" top most.out >typed
target "top FILE, 100,000 functions: first frame" "$(figure first 2)" ms '<=' 200
report_keys "top FILE, 100,000 functions"
