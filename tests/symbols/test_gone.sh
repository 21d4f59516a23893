#!/bin/bash
# SPDX-License-Identifier: MIT
# An ordinary user gets names for code whose file is gone, or that has been moved out of its file.
# shellcheck source=tests/symbols/common.sh
. "$(dirname "$0")/common.sh"

as_user=()
[ "$(id -u)" != 0 ] || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
chmod 777 .
cp -P "$PERCALL" "$BUILD"/lib*.so* .
must gcc -O2 -std=gnu2x -D_GNU_SOURCE -o loader "$HERE/programs/loader.c"
must gcc -O2 -fPIC -shared -o original.so "$HERE/programs/visitor.c"
cp original.so lib.so
offset=$(printf '+0x%x' "0x$(field lib.so '^hidden$' 1)")

# start COMMAND...: returns once the library is loaded.
start() {
	rm -f input output p && mkfifo input
	"${as_user[@]}" "$@" <input >output &
	program=$!
	exec 3>input
	must wait_for 60 grep -qsx 0 output
}
work() {
	local round
	round=$(wc -l <output)
	echo >&3
	must wait_for 60 grep -qx "$round" output
}
finish() { exec 3>&- && wait "$program"; }

# Samples are named a moment after they are taken, and the process must be there for that.
has_edge() { [ -n "$(sampled_edge 2>/dev/null)" ]; }
run() {
	start ./percall run -q -o p --mode "$1" -- ./loader "$2" ./lib.so
	work
	[ "$1" != sample ] || wait_for 30 has_edge
	finish
}
attach() {
	: >messages
	"${as_user[@]}" ./percall attach -o p --mode "$1" --overhead 0% -p "$program" 2>messages 3>&- &
	local tool=$!
	must wait_for 60 grep -qi ctrl-c messages
	work
	kill -TERM "$tool" && wait "$tool"
}
sampled_edge() { query p '.edges[] | select(.caller == "visit" and (.callee | test("hidden|\\+0x"))) | .callee'; }

for how in deleted memfd moved; do
	run auto $how
	is "$how: probes" "$(callers p hidden)" visit:200
done
for how in memfd moved; do
	run sample $how
	is "$how: samples" "$(sampled_edge)" hidden
done
# The tool may or may not be in time to open the file.
run sample deleted
like "deleted: samples" "$(sampled_edge)" "^(hidden|copy.*\\$offset)\$"

if [ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" != 0 ]; then
	skip "attaching" "Yama keeps a user from attaching"
	exit
fi
for how in memfd moved; do
	start ./loader $how ./lib.so
	attach sample
	is "$how: samples after attaching" "$(sampled_edge)" hidden
	attach auto
	is "$how: probes after attaching" "$(callers p hidden)" visit:200
	finish
done

start ./loader plain ./lib.so
must gcc -O0 -fPIC -shared -Dhidden=wrong -Dvisit=mistaken -o new.so "$HERE/programs/visitor.c"
mv new.so lib.so
attach auto
is "replaced: probes, and the names that are in memory" "$(callers p "lib.so$offset") $(callers p getppid)" \
	"visit:200 visit:200"
like "a note says why there are no more" "$(query p '.notes[]')" 'lib.so was deleted or replaced'
attach sample
is "replaced: samples" "$(sampled_edge)" "lib.so$offset"
attach auto
like "code that probes may still be in gets no others" "$(figure p "lib.so$offset" .calls) $(cat messages)" '^ .*lib\.so'
finish
