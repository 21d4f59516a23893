#!/bin/bash
# SPDX-License-Identifier: MIT
# However a compiler makes its calls and returns, only functions count, and their callers are right.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/common.sh"

own="main rarely complain leaf choose interpret through_pointer pointed_at release"
counts() { jq -c '[.functions[] | select(.calls > 1) | .calls] | sort' p.json; }

# examine NAME: checks the profile of ./shapes, with its symbols and without.
examine() {
	local named
	profile "$1" -- ./shapes
	# shellcheck disable=SC2086 # a list
	is "$1: counts" "$(calls $own)" "1 1000 10 145 1000 1000 1000 1000 1000"
	is "$1: callers" "$(called_by leaf), $(called_by pointed_at), $(called_by interpret)" \
		"choose:125 rarely:20, through_pointer:1000, main:1000"
	is "$1: no thunk or part has a row" "$(grep -c 'thunk\|retpoline\|__part\|\.cfi"' p.json)" 0
	# In the large code model, libc is called through pointers.
	[[ $1 == *large* ]] || is "$1: no call is lost from sight" \
		"$(called_by free) $(calls '[jump to unprobed code]')" "release:1000 none"
	# Without names, a block with no frame looks just like a function that is jumped to.
	[[ $1 != *basic-block* ]] || return 0
	named=$(counts)
	must strip shapes
	profile "$1, stripped" -- ./shapes
	is "$1, stripped: the same counts" "$(counts)" "$named"
}

while read -r -a build; do
	must "${build[@]}" -o shapes "$PROGRAMS/shapes.c"
	examine "${build[*]}"
done <<-EOF
	gcc -O2 -fcf-protection=none -mfunction-return=thunk
	gcc -O2 -fcf-protection=none -mfunction-return=thunk -mindirect-branch=thunk -mharden-sls=all
	gcc -O2 -fcf-protection=none -mfunction-return=thunk-inline -mindirect-branch=thunk-inline
	clang -O2 -mretpoline -fuse-ld=lld -Wl,-z,retpolineplt
	clang -O2 -fbasic-block-sections=all
	clang -O2 -flto -fvisibility=hidden -fsanitize=cfi-icall -fno-sanitize-ignorelist -fuse-ld=lld
	gcc -O2 -mcmodel=large
	gcc -O2 -mcmodel=large -fno-pie -no-pie
	clang -O2 -mcmodel=large -fpie -pie
	gcc -O2 -mcmodel=medium -mlarge-data-threshold=1
	gcc -O2 -flto
	gcc -Oz -falign-functions=8
EOF

# The program's own thunks need not be retpolines.
cat >thunks.s <<-EOF
	.macro thunk name, code:vararg
	.globl \name; .type \name, @function; \name: \code; .size \name, . - \name
	.endm
	thunk __x86_return_thunk, ret
	.irp register, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	thunk __x86_indirect_thunk_\register, jmp *%\register
	.endr
	.section .note.GNU-stack, "", @progbits
EOF
must gcc -O2 -fcf-protection=none -mfunction-return=thunk-extern -mindirect-branch=thunk-extern \
	-o shapes "$PROGRAMS/shapes.c" thunks.s
profile "its own thunks" -- ./shapes
is "its own thunks: callers" "$(called_by pointed_at) $(grep -c 'thunk\|unprobed' p.json)" \
	"through_pointer:1000 0"

for dialect in gnu gnu2; do
	must gcc -O2 -shared -fPIC -mtls-dialect=$dialect -Wl,-z,execstack -o libspecial.so "$PROGRAMS/special.c"
	must gcc -O2 -Wl,-z,execstack -o special -L. -lspecial "-Wl,-rpath,$PWD"
	profile "TLS in the $dialect dialect" -- ./special
	is "TLS in the $dialect dialect: callers" "$(called_by counts_per_thread) $(called_by nested.0)" \
		"main:100 applies:100"
done

must clang -Oz -mllvm -enable-machine-outliner -o alike "$PROGRAMS/alike.c"
outlined=$(objdump -d alike | sed -n 's/.*call .*<\(OUTLINED_FUNCTION_[0-9]*\)>/\1/p' | head -1)
like "clang has outlined a run of instructions" "$outlined" OUTLINED
profile outlined -- ./alike
is "a call of it counts as none" "$(calls first second third "$outlined")" "100 100 100 none"
