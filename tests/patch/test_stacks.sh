#!/bin/bash
# SPDX-License-Identifier: MIT
# Stacks are true wherever a thread is found, and it goes on from wherever it was.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/common.sh"

must gcc -O2 -g -D_GNU_SOURCE -o traced "$PROGRAMS/traced.c"
is "plain, every backtrace is whole" "$(./traced)" "0 broken 0 in trampolines"
is "patched, a handler sees no trampoline" "$("$PERCALL" run -q -o p -- ./traced)" "0 broken 0 in trampolines"
read -r broken _ steps _ < <("$PERCALL" run -q -o p -- ./traced 30)
is "one that percall knows nothing of has whole backtraces too" "$broken" 0
between "trampolines were among them" "$steps" 30 1e6

# gdb steps through the same calls in a process whose tool has been killed.
must gcc -O2 -g -D_GNU_SOURCE -no-pie -fcf-protection=full -o busy "$PROGRAMS/busy.c"
./busy 1000000000 &
busy=$!
"$PERCALL" attach -q -p $busy --overhead 0 -o p &
tool=$!
is_patched() { [ "$(code_differences $busy busy)" != 0 ] && grep -q '^TracerPid:.0' "/proc/$busy/status"; }
must wait_for 120 is_patched
{ kill -KILL $tool && wait $tool; } 2>/dev/null
# By address: gdb looks names up from where it finds the process, which may be inside the recorder.
address() { nm busy | awk -v name="$1" '$3 == name { print "0x" $1 }'; }
cat >script <<'EOF'
break *$hot
continue
delete
set $cores = 0
set $step = 0
while $step < 150
	echo STEP\n
	backtrace
	if $cores == 0 && $_caller_is("hot", 1)
		gcore core
		set $cores = 1
	end
	if $_caller_is("percall_own_stack_call", 0)
		finish
	else
		stepi
	end
	set $step = $step + 1
end
x/i $main
EOF
timeout 600 gdb -batch -nx -iex 'set debuginfod enabled off' -p $busy \
	-ex "set \$hot = $(address hot)" -ex "set \$main = $(address main)" -x script >log 2>&1
kill $busy
is "gdb finds main at every step" "$(grep -c '^#.* main (' log) of $(grep -cx STEP log)" "150 of 150"
is "and nothing that it cannot name" "$(grep '^#.*??' log)" ""
between "trampolines were among them" "$(grep -c '^#0.*percall_trampoline' log)" 5 150
like "endbr64 stays first" "$(tail -3 log)" '<main>:.endbr64'
like "a core dump from inside one" \
	"$(gdb -batch -nx -iex 'set debuginfod enabled off' -ex backtrace busy core 2>&1 | grep '^#' | tail -4 | xargs)" \
	'percall_trampoline.* hot .* round_of_work .* main '

# A signal handler waits to return to each instruction in turn, while the code changes under it.
must gcc -O2 -D_GNU_SOURCE -no-pie -o parked "$PROGRAMS/parked.c"
coproc PARKED { exec ./parked; }
parked=$PARKED_PID
say() { printf %s "$1" >&"${PARKED[1]}" && read -r -t 120 answer <&"${PARKED[0]}" || answer=dead; }
attach() {
	"$PERCALL" attach -q -p "$parked" --only site -o p &
	tool=$!
	must wait_for 120 has_probes
}
has_probes() { [ "$(code_differences "$parked" parked)" != 0 ]; }
detach() { kill -INT $tool && wait $tool; }
say 0 && say x
results=
for steps in 1 2 3 7 8; do
	say $steps
	attach
	say x
	results+=" $answer"
	say $((steps < 3 ? steps : 1))
	detach
	say x
	results+=" $answer"
done
is "it goes on rightly after attaching and after detaching" "$results" " 1 1 1 1 1 1 1 1 1 1"
is "the code is restored" "$(code_differences "$parked" parked)" 0
kill "$parked"
wait "$parked" 2>/dev/null || :
