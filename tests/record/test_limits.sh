#!/bin/bash
# SPDX-License-Identifier: MIT
# The recorder takes little of the program's address space, and leaves it the room under its limits.
# shellcheck source=tests/record/common.sh
. "$(dirname "$0")/common.sh"

must gcc -O2 "$ROOT/tests/lib/deny_perf.c" -o deny_perf
leaves() { figure p leaf '"\(.calls) \(.partial)"'; }

# added WHAT [OPTION...]: by how much the figure that the program prints last is higher under percall.
added() {
	"${@:2}" "$PERCALL" run -q -o p ${MODE:+--mode "$MODE"} -- ./program "$1" >out
	echo $(($(tail -n 1 out) - $(./program "$1" | tail -n 1)))
}

for way in "${MAIN_WAYS[@]}"; do
	build "$way" limits.c
	between "$way: KiB of addresses at the start" "$(added start)" 1 2048
	# Threads that start at the same moment each need 64 KiB more for that.
	between "$way: KiB for each thread" "$(added thread)" 1 200

	record -- ./program paths
	is "$way: it grows for 65,536 paths" "$(query p '[.paths[] | select(.name == "leaf")] | length')" 65536
	is "$way: and none of that goes into a core dump" "$(tail -n 1 out)" 0

	same_as_plain "$way RLIMIT_AS" ./program addresses
	is "$way RLIMIT_AS: the program has its room" "$(tail -n 1 out)" room
	is "$way RLIMIT_AS: paths merge, and counts stay whole" "$(leaves)" "65536 false"
	like "$way RLIMIT_AS: it says why" "$(query p '.notes[]')" "ulimit -v"

	same_as_plain "$way RLIMIT_DATA" ./program data
	is "$way RLIMIT_DATA: the program has its room" "$(tail -n 1 out)" room
	like "$way RLIMIT_DATA: threads that found none make counts partial" "$(leaves)" '^1?[0-9]?[0-9] true$'

	same_as_plain "$way RLIMIT_FSIZE and RLIMIT_NOFILE" ./program files
	is "$way RLIMIT_FSIZE and RLIMIT_NOFILE: counts" "$(figure p leaf .calls)" 65536
done

build gcc-hooks limits.c
between "timer signals: KiB of addresses at the start" "$(MODE=sample added start ./deny_perf)" 1 2048
./deny_perf "$PERCALL" run -q -o p --mode sample -- ./program files >out
is "timer signals under RLIMIT_FSIZE" "$? $(cat out)" "0 files"

if [ "$(id -u)" != 0 ]; then
	skip "RLIMIT_SIGPENDING and RLIMIT_MEMLOCK" "it takes root to become a user with nothing else running"
	exit
fi
mkdir public
must cp "$PERCALL" "$BUILD/libpercall.so.0" "$BUILD/libpercall-preload.so" public
chmod -R a+rwX "$SCRATCH"
rm -f p out
user=$((1000000 + $$))
as_user() { setpriv --reuid=$user --regid=$user --clear-groups "$@"; }

is "RLIMIT_SIGPENDING: timers leave the program its signals" \
	"$(as_user public/percall run -q -o p --source clock -- ./program signals | tail -n 1)" "4 queued"

must ulimit -l 8192
for way in "${MAIN_WAYS[@]}"; do
	build "$way" locks.c
	chmod a+rx program
	for when in early late; do
		plain=$(as_user ./program $when | tail -n 1)
		between "$way mlockall, $when: the limit holds without percall" "$plain" 1024 8192
		# Trampolines are locked like the program's other code.
		between "$way mlockall, $when: KiB that the program can still lock" \
			"$(as_user public/percall run -q -o p -- ./program $when | tail -n 1)" $((plain - 192)) $((plain + 64))
		is "$way mlockall, $when: counts" "$(leaves)" "65536 false"
	done
done

if [ "$(uname -m)" != x86_64 ] || grep -qsv 0 /proc/sys/kernel/yama/ptrace_scope; then
	skip "mlockall when attached" "needs x86-64 and kernel.yama.ptrace_scope=0"
	exit 0
fi
build patched locks.c
chmod a+rx program
plain=$(as_user ./program late | tail -n 1)
mkfifo go
(exec setpriv --reuid=$user --regid=$user --clear-groups ./program late waiting) <>go >out &
target=$!
must wait_for 60 test -s out
as_user public/percall attach -o p --overhead 0 -p $target 2>err &
must wait_for 60 grep -qs Ctrl-C err
echo >go
wait
# Attaching has also given the program a heap, for the loader's records.
between "mlockall when attached: KiB that the program can still lock" "$(tail -n 1 out)" \
	$((plain - 384)) $((plain + 64))
