#!/bin/bash
# SPDX-License-Identifier: MIT
# Attaching to a running process, and leaving it as it was.
# shellcheck source=tests/session/common.sh
. "$(dirname "$0")/common.sh"

refused() { like "$1" "$(outcome "${@:3}")" "^percall: .*$2.*status 2\$"; }

refused "no process named" "-p PID" "$PERCALL" attach
refused "a pid that is no number" "number of one process, not '1 2'" "$PERCALL" attach -p '1 2'
for command in attach top serve; do
	refused "$command: -p twice" "one process, not both '$$' and '99999999'" \
		"$PERCALL" $command -p $$ -p 99999999
	refused "$command: a list" "not '$$,99999999'; for several" "$PERCALL" $command -p $$,99999999
done
refused "a process that does not exist" "no process 99999999" "$PERCALL" attach -p 99999999
refused "a bad duration" "--for takes a number" "$PERCALL" attach -p $$ --for soon
check "no profile is written then" test ! -e percall.out

if ! may_attach; then
	skip "attaching" "needs x86-64, and root or kernel.yama.ptrace_scope=0"
	exit
fi

# start COMMAND...: sets $target.
start() {
	rm -f stop out p
	"$@" >out 2>&1 &
	job=$! target=$!
	must wait_for 60 grep -qs ready out
}

# finish NAME
finish() {
	touch stop
	wait $job
	is "$1: the process ends well" "$? $(tail -n 1 out)" "0 done"
}

# attach [FILE]: returns once the tool is measuring, and sets $tool.
attach() {
	rm -f err p
	"$PERCALL" attach -p "$target" -o "${1:-p}" --overhead 0 2>err &
	tool=$!
	wait_for 60 grep -qs 'Ctrl-C' err || { fail "attach" "$(cat err)" || exit 1; }
}
detach() { kill -INT $tool && wait $tool; }
order() { touch "$1" && must wait_for 60 test ! -e "$1"; }

# measures NAME: one attachment counts a batch exactly.
measures() {
	attach
	order batch
	detach
	is "$1" "$? $(calls p batch_item) $(query p .end)" "0 1000 detached"
}

# code PID: a checksum of the code in memory, of the program and of libc. A borrowed thread starts
# from the unused end of a page, which lies beyond the code and is left out.
code() {
	local start file size
	grep -E 'r-xp.*/(steady|libc\.so\.6)$' "/proc/$1/maps" | while IFS='- ' read -r start _ _ _ _ _ _ file; do
		size=$(readelf -lW "$file" | awk '$1 == "LOAD" && $8 == "E" { print $5 }')
		dd if="/proc/$1/mem" iflag=skip_bytes,count_bytes bs=64K skip=$((0x$start)) count=$((size)) status=none
	done | cksum
}

for way in linked hooks patch; do
	if [ $way = linked ]; then build hooks steady "${WITH_PERCALL[@]}"; else build $way steady; fi
	start ./steady
	before=$(code "$target")
	between "$way: there is code to compare" "${before#* }" 1e6 1e8
	measures "$way: counts are exact"
	order batch
	measures "$way: a second attachment counts only its own calls"
	is "$way: the code is restored" "$(code "$target")" "$before"

	attach
	order fork
	must wait_for 60 has_calls p in_child
	detach
	is "$way: a new child is followed" "$(query p '.processes | length')" 2
	is "$way: and restored too" "$(code "$(sed -n 's/^child //p' out)")" "$before"
	finish "$way"
done

start ./steady
"$PERCALL" attach -q -p " $target " --for 0.3s -o p
between "--for ends it" "$(query p '.duration_ns / 1e9')" 0.3 30

attach first
first=$tool
order batch
measures "a second tool counts from its own start"
order batch
kill -INT $first && wait $first
is "and the first goes on after it has left" "$(calls first batch_item)" 3000

RANDOM=4
for _ in $(seq 25); do
	"$PERCALL" attach -q -p "$target" -o p &
	sleep "0.0$((RANDOM % 10))$((RANDOM % 10))"
	{ kill -KILL $! && wait $!; } 2>/dev/null
done
measures "it can be measured after tools were killed at random moments"

attach
order exec
must wait_for 60 has_lines out 2
followed() { order batch && has_calls p batch_item; }
check "an exec is followed" wait_for 60 followed
detach

refused "a thread" "is a thread; attach to its process, $target" \
	"$PERCALL" attach -p "$(find "/proc/$target/task" -mindepth 1 -maxdepth 1 ! -name "$target" -printf '%f' -quit)"
attach
finish "killed tools"
wait $tool
is "a process that ends first leaves a profile" "$? $(query p .end)" "0 cut_short"

rm -f stop out
env env sh -c 'exec env ./steady' >out &
job=$! target=$!
attach
check "a process that is only just starting" wait_for 60 followed
detach
finish "a process that is only just starting"

start ./steady
strace -f -o /dev/null -p "$target" 2>traced &
must wait_for 60 grep -qs attached traced
refused "a debugger" "debugger has it \(strace, process $!\); detach" \
	"$PERCALL" attach --mode auto -p "$target" --for 1
{ kill $! && wait $!; } 2>/dev/null
kill -STOP "$target"
must wait_for 60 grep -q '^State:.T' "/proc/$target/status"
refused "a stopped process" "is stopped; continue it" "$PERCALL" attach --mode auto -p "$target" --for 1
kill -CONT "$target"
finish "refusals"

for kind in static musl; do
	if [ $kind = musl ]; then CC=musl-gcc build plain steady; else build plain steady -static; fi
	start ./steady
	refused "$kind, exact" "(statically linked|uses musl).*--mode sample" \
		"$PERCALL" attach -p "$target" --mode exact --for 1
	like "$kind: is sampled" "$(outcome "$PERCALL" attach -q -p "$target" --for 0.2 -o p)" \
		"so it is sampled.*status 0"
	finish $kind
done

if ! is_root || ! unshare --pid --mount --net --fork true 2>/dev/null; then
	skip "other users and containers" "needs root and namespaces"
	exit
fi

build patch steady
build plain confine
if grep -q '^Seccomp:.0' /proc/self/status; then
	start ./confine perf ./steady
	measures "a filter that kills for perf_event_open: counts are exact"
	is "from the clock" "$(query p .source)" clock
	finish "a filter that kills for perf_event_open"
	start ./confine memfd ./steady
	refused "a filter that kills for more" "seccomp.*memfd_create.*--mode sample" \
		"$PERCALL" attach --mode auto -p "$target" --for 1
	finish "a filter that kills for more"
else
	skip "seccomp filters" "they cannot be read from inside a container"
fi

# With pids of its own, the child gets the last one before they start again.
cat >wrap <<'EOF'
echo 1000 >/proc/sys/kernel/ns_last_pid
./steady >out &
until grep -qs ready out; do sleep 0.05; done
"$1" attach -p $! -o p 2>err &
until grep -qs Ctrl-C err; do sleep 0.05; done
kill -STOP $!
echo $(($(cat /proc/sys/kernel/pid_max) - 100)) >/proc/sys/kernel/ns_last_pid
: >fork
while [ -e fork ]; do sleep 0.5; done
echo 1 >/proc/sys/kernel/ns_last_pid
kill -CONT $!
until "$1" report p 2>&1 | grep -q in_child; do sleep 0.5; done
EOF
rm -f stop out err p
if unshare --pid --fork --mount-proc sh -c 'echo 9 >/proc/sys/kernel/ns_last_pid' 2>/dev/null; then
	check "a child is followed as pids start again" \
		timeout -s KILL 60 unshare --pid --fork --mount-proc --kill-child sh wrap "$PERCALL"
else
	skip "a child is followed as pids start again" "the next pid cannot be set"
fi

copy_percall public
start ./steady
refused "another user's process" "another user.*sudo" \
	"${AS_NOBODY[@]}" public/percall attach -p "$target" -o theirs --for 1
finish "another user's process"

start "${AS_NOBODY[@]}" ./steady
like "an ordinary user attaches to their own process" \
	"$(outcome "${AS_NOBODY[@]}" public/percall attach -p "$target" --for 0.5 -o theirs)" \
	"handle_request.*status 0|Yama forbids"
finish "an ordinary user"

chmod 700 public
start "${AS_NOBODY[@]}" ./steady
PERCALL=public/percall measures "a process whose user cannot read percall"
finish "a process whose user cannot read percall"

# A root of its own, with the program, its libraries and /proc, and nothing of percall.
mkdir -p box/proc
mv steady box
# shellcheck disable=SC2046
must cp --parents -L $(ldd box/steady | grep -o '/[^ ]*') box
cd box || exit 1
start unshare --pid --mount --net --fork --kill-child --root=. --mount-proc /steady
target=$(pgrep -P $job)
files=$(find . | sort)
measures "in a container: counts are exact"
measures "in a container: again"
rm p err
is "in a container: no file is left" "$(find . | sort)" "$files"
is "in a container: nor a copy for each time" "$(grep -c 'r-xp.*libpercall' "/proc/$target/maps")" 1
finish "in a container"
