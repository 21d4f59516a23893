#!/bin/bash
# SPDX-License-Identifier: MIT
# Probes keep the registers, the flags, the red zone and the stack, and signal handlers cannot tell
# that they are there.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/common.sh"
ulimit -c 0

must gcc -O2 -D_GNU_SOURCE -o interrupted "$PROGRAMS"/interrupted.{c,S}
CLEAN='lost 0, values 0, addresses 0, stacks 0, traces 0, children 0'
like "plain, a signal at each instruction" "$(./interrupted preempt)" "^0 [0-9]+ $CLEAN\$"

# interrupt NAME PERCALL HOW [OPTION...]
interrupt() {
	local places faults
	read -r places rounds faults <<<"$("$2" run -q -o p "${@:4}" -- ./interrupted "$3")"
	is "$1" "$faults" "$CLEAN"
	between "$1: percall's instructions were among them" "$places" 400 8192
}
# counted NAME: in the last of those runs.
counted() { is "$1: the count is exact" "$(figure p third_hop .calls)" "$rounds"; }

interrupt "the handler returns" "$PERCALL" return
counted "the handler returns"
interrupt "exact, with twenty signals at once" "$PERCALL" many --mode exact
counted "exact, with twenty signals at once"
interrupt "spoiling probes, with the handler on an alternate stack" "$BUILD/spoil/percall" alternate
counted "spoiling probes, with the handler on an alternate stack"
interrupt "in another handler on the alternate stack" "$PERCALL" nested
counted "in another handler on the alternate stack"
interrupt "the handler forks, and the child returns" "$PERCALL" fork
interrupt "the handler has the thread call a function" "$PERCALL" preempt
counted "the handler has the thread call a function"
interrupt "the thread goes on from another signal's frame" "$PERCALL" switch
counted "the thread goes on from another signal's frame"
interrupt "the same, with the whole machine context" "$PERCALL" switch-all

must gcc -O2 -D_GNU_SOURCE -o faults "$PROGRAMS/faults.c"
is "plain, each fault is where it should be" "$(./faults | xargs)" \
	"handler: 1 1 bad pointers: -1 -1 mended: 3 1 skipped: 3 1 divided: 7 1 1 jumped: 1 overflowed: 1"
profile "faults in moved instructions" -- ./faults
is "those functions have probes, and count once" "$(calls load divide dispatch)" "2 1 1"

mkfifo lines
./faults waiting <>lines >out &
must wait_for 60 grep -qs ready out
target=$!
"$PERCALL" attach -o p --overhead 0 -p $target 2>err &
must wait_for 60 grep -qs Ctrl-C err
echo >lines
must wait_for 60 grep -qs overflowed out
kill -INT $! && wait $!
echo >lines
wait $target
is "attached, the faults are the same; detached, the kernel has the program's handlers again" \
	"$(<out)" "$(printf '\n\n' | ./faults waiting)"
is "they were counted" "$(figure p load .calls)" 2

# The caller has neither a symbol nor an unwind entry, so nothing shows that it reads the flags.
cat >flags.s <<'EOF'
	.text
	.globl low_bits, main
	.type low_bits, @function
low_bits: mov %rdi, %rax; and $7, %eax; ret
	.size low_bits, . - low_bits
	.p2align 4
count:	xor %esi, %esi; mov $80, %edi
1:	call low_bits; jnz 2f; inc %esi
2:	dec %edi; jnz 1b
	mov %esi, %eax; ret
	.p2align 4
	.type main, @function
main:	jmp count
	.size main, . - main
	.section .note.GNU-stack, "", @progbits
EOF
must gcc -rdynamic -s -o flags flags.s
profile "a result in the flags, for a caller that cannot be seen" -- ./flags
is "that function has probes" "$(calls low_bits)" 80

# Bound at load, since the loader takes much of the stack to bind a function later.
depth=(gcc -O2 -pthread "-Wl,-z,now" -I"$ROOT/lib/include" "$PROGRAMS/depth.c")
must "${depth[@]}" -DPERCALL_DISABLE -o patched
must "${depth[@]}" -DPERCALL_DISABLE -finstrument-functions -o hooks
must "${depth[@]}" "${WITH_PERCALL[@]}" -o macros
for program in patched hooks macros; do
	skip=()
	[ $program != patched ] || skip=(--skip "unprobed_thread,depth")
	read -r thread handler <<<"$("./$program")"
	for mode in auto exact; do
		read -r our_thread our_handler <<<"$("$PERCALL" run -q -o p --mode $mode "${skip[@]}" -- "./$program")"
		between "$program, $mode: bytes of a thread's stack" "$((our_thread - thread))" 0 256
		between "$program, $mode: bytes of an alternate stack" "$((our_handler - handler))" 0 256
		is "$program, $mode: the calls were counted" "$(figure p leaf .calls)" 201000
	done
done
is "every alternate stack that suffices without probes does with them" \
	"$("$PERCALL" run -q -o p -- ./patched tight)" "$(./patched tight)"

# Without perf, samples are signals, whose frames need a few KiB.
must gcc -O2 -pthread "-Wl,-z,now" -o small_stacks "$PROGRAMS/small_stacks.c"
must gcc -O2 -o deny_perf "$ROOT/tests/lib/deny_perf.c"
for kind in thread fiber; do
	is "with perf denied, the small stack of a $kind suffices" \
		"$(./deny_perf "$PERCALL" run -q -o p -- ./small_stacks $kind 2>&1)" "done"
done
