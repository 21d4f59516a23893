#!/bin/bash
# SPDX-License-Identifier: MIT
# "auto" on unmodified programs: what it costs, and how far it is from perf on the plain program.
# PROGRAMS picks some. Costs are CPU time, from runs that take turns.
# shellcheck source=tests/lib/bench.sh
. "$(dirname "$0")/../lib/bench.sh"
# shellcheck source=tests/bench/truth.sh
. "$HERE/truth.sh"
set -e
ROUNDS=${ROUNDS:-3}
read -ra programs <<<"${PROGRAMS:-duktape xz redis json gnugo lua sqlite filter}"

gcc -O2 "$HERE/programs/usage.c" -o usage
gcc -O2 -pthread -I"$ROOT/lib/include" -DPERCALL_DISABLE "$HERE/programs/calls.c" -o calls
floor=$(./calls 1 | cut -d' ' -f2)

# Each of these runs its program under the command that it is given.
duktape() { "$@" "$BUILD/demo/duk" "$ROOT/demo/work.js" 80; }
xz() { "$@" "$(type -P xz)" -k -c -9e /usr/share/duktape/duktape.c /usr/share/duktape/duktape.c; }
json() {
	[ -x templates ] || g++ -O2 "$HERE/programs/templates.cc" -o templates
	"$@" ./templates 350
}
gnugo() { "$@" "$(unpacked gnugo)/usr/games/gnugo" --seed 1 --level 10 --benchmark 12 2>&1; }
lua() { "$@" "$(unpacked lua5.4)/usr/bin/lua5.4" "$HERE/programs/words.lua" 60; }
sqlite() {
	"$@" sqlite3 :memory: "create table t as select value as a, value * 7919 % 100003 as b,
		printf('%x', value * 31 % 5003) as c from generate_series(1, 1000000);
		create index by_b on t(b, c); select count(distinct c), sum(a) from t;
		select count(*) from t as l join t as r on l.a = r.b where l.c < r.c;"
}
filter() {
	"$@" jq -n '[range(300000) | { id: ., name: "n\(. % 977)", tags: [., . * 7 % 13] }] |
		group_by(.name) | map({ name: .[0].name, sum: map(.tags | add) | add }) |
		sort_by(.sum) | tojson | length'
}
redis() {
	local root port server
	root=$(unpacked redis-tools redis-server libjemalloc2 liblzf1)
	port=$(free_port)
	local -x LD_LIBRARY_PATH=$root/usr/lib/x86_64-linux-gnu
	"$@" "$root/usr/bin/redis-server" --bind 127.0.0.1 --port "$port" --save '' &
	server=$!
	wait_for 30 "$root/usr/bin/redis-cli" -h 127.0.0.1 -p "$port" ping 2>/dev/null
	"$root/usr/bin/redis-benchmark" -h 127.0.0.1 -p "$port" -q -n 600000 -r 10000 -P 32 \
		-t set,get,incr,lpush,lpop,hset,zadd
	"$root/usr/bin/redis-cli" -h 127.0.0.1 -p "$port" shutdown nosave
	wait $server
}

run=("$PERCALL" run -q -e ticks)
ratio() { calc "$(median "$1") / $(median "$2")"; }

for name in "${programs[@]}"; do
	for ((round = 0; round < ROUNDS; round++)); do
		$name ./usage "$name.plain"
		$name "${run[@]}" -o "$name.p" -- ./usage "$name.auto"
		$name "${run[@]}" -o budget.p --overhead 10% -- ./usage "$name.budget"
		"$PERCALL" report --format json -o report "$name.p"
		jq '.total.ticks / .tick_hz' report >>"$name.total"
	done >/dev/null
	for take in 1 2; do
		$name perf record -q -e cpu-clock -F 10000 -o perf.data -- >/dev/null
		perf_shares perf.data "$name.p" >"truth.$take"
	done
	cat truth.[12] >"$name.truth"
	plain=$(median "$name.plain") calls=$(jq .calls report)

	row "$name: slowdown" "$(ratio "$name.auto" "$name.plain")" times \
		"$(spread "$name.auto"); $(calc "int($calls / 1e6)") million calls in $plain s"
	each=$(calc "($(median "$name.auto") - $plain) * 1e9 / $calls")
	target "$name: added to a call" "$(calc "$each / $floor")" floors '<=' 0.5 "$each ns"
	wrong=$(misplaced "$name.truth" <(percall_shares "$name.p"))
	echo "$wrong" >"$name.wrong"
	target "$name: self time on the wrong function" "$wrong" % '<=' 10 \
		"perf against itself: $(misplaced truth.1 truth.2)"
	total=$(ratio "$name.total" "$name.plain")
	target "$name: total time is off by" "$(calc "100 * ($total > 1 ? $total - 1 : 1 - $total)")" % '<=' 20
	target "$name: slowdown with --overhead 10%" "$(ratio "$name.budget" "$name.plain")" times '<=' 1.15
done

[ -e duktape.p ] || exit 0
duk=$BUILD/demo/duk script=$ROOT/demo/work.js
"${run[@]}" -o long.p -- /usr/bin/time -f %M -o profiled "$duk" "$script" 80 >/dev/null
/usr/bin/time -f %M -o unprofiled "$duk" "$script" 80 >/dev/null
target 'duktape: memory added' "$(calc "($(cat profiled) - $(cat unprofiled)) / 1024")" MiB '<=' 32

# The tracers get a twentieth of the work, which fills gigabytes.
gcc -O2 -pg -isystem /usr/share/duktape "$ROOT/demo/duk.c" /usr/share/duktape/duktape.c -lm -o duk
{
	./usage short.plain "$duk" "$script" 4
	"${run[@]}" -o short.p -- "$duk" "$script" 4
	./usage short.uftrace uftrace record -d trace ./duk "$script" 4
	./usage short.callgrind valgrind -q --tool=callgrind --callgrind-out-file=/dev/null "$duk" "$script" 4
	./usage duktape.gprof ./duk "$script" 80
} >/dev/null
gprof_wrong=$(misplaced duktape.truth <(gprof -b -p duk | awk 'NR > 5 { print $3, $NF }' | by_address "$duk"))
uftrace_seconds=$(seconds uftrace report -d trace -f self)
uftrace_wrong=$(misplaced duktape.truth <(awk 'NR > 2 {
	print $1 * ($2 == "us" ? 1e-6 : $2 == "ms" ? 1e-3 : 1), $3 }' last.out | by_address "$duk"))
row 'duktape, gprof: slowdown' "$(ratio duktape.gprof duktape.plain)" times
row 'duktape, callgrind: slowdown' "$(ratio short.callgrind short.plain)" times
row 'duktape, uftrace: slowdown' "$(ratio short.uftrace short.plain)" times
row 'duktape, gprof: self time on the wrong function' "$gprof_wrong" %
row 'duktape, uftrace: self time on the wrong function' "$uftrace_wrong" %
target "duktape: percall's, against the better tracer's" \
	"$(calc "$(cat duktape.wrong) / ($gprof_wrong < $uftrace_wrong ? $gprof_wrong : $uftrace_wrong)")" times '<=' 0.5
target "duktape: size of the profile, against uftrace's" \
	"$(calc "$(stat -c %s short.p) / $(du -sb trace | cut -f1)")" times '<=' 0.01 "$(du -sh trace | cut -f1) there"
target "duktape: time to a report, against uftrace's" \
	"$(calc "$(seconds "$PERCALL" report short.p) / $uftrace_seconds")" times '<=' 0.05 "$uftrace_seconds s there"
