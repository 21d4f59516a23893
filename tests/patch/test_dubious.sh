#!/bin/bash
# SPDX-License-Identifier: MIT
# The worst is assumed of code that is not understood: it runs as it does without probes.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/common.sh"

must gcc -O2 -rdynamic -o dubious "$PROGRAMS/dubious.c" "$PROGRAMS/dubious.S"

for function in enters_hidden enters_reader unrolled odd_table gives_inline gives_to_pop \
	reads_backwards reads_by_pointer data_and_jump calls_and_runs_on jumps_by_ret enters_listed; do
	profile $function -- ./dubious $function
done
like "data that code with no symbol reads" "$(refusal read_by_hidden)" 'holds data'
like "a sum far from its jump" "$(refusal unrolled)" 'computed address'
like "an odd table" "$(refusal odd_table)" 'computed address'
like "data after a call" "$(refusal gives_inline) $(refusal gives_to_pop)" 'data may follow.*data may follow'
like "a pointer to data" "$(refusal pointed_into)" 'pointer leads into'
like "a ret that jumps" "$(refusal jumps_by_ret)" 'return address'

# These need only be patched with care.
for function in hidden_host before_table listed_host lends_below; do
	profile $function -- ./dubious $function
	is "$function has probes" "$(calls $function)" 100
done

profile "a return thunk" -- ./dubious returns_by_thunk
is "every jump to it is a return" \
	"$(called_by returns_by_thunk) $(calls __x86_return_thunk '[jump to unprobed code]')" "main:100 none none"

must gcc -O2 -o variadic "$PROGRAMS/variadic.c"
like "gcc forwards the arguments with a jump" "$(objdump --disassemble=forwards variadic)" 'jmp.*printf'
profile "fifty arguments" -- ./variadic
is "each such call counts" "$(called_by printf)" \
	"calls_with_many:1 forwards:1 forwards_with_own_format:1 prints_little:1"
is "those whose return is not seen say so" "$(called_by '[jump to unprobed code]')" printf:3

# Runtimes that have no room for probes, or that write their own, are told by what they link.
must gcc -O2 -Wl,--defsym,caml_call_realloc_stack=main -o ocaml "$PROGRAMS/shapes.c"
like "OCaml 5" "$("$PERCALL" run -q -o p -- ./ocaml 2>&1)" 'ocaml has no probes, because OCaml 5'
must clang -O2 -fxray-instrument -fxray-instruction-threshold=1 -c "$PROGRAMS/shapes.c"
must clang -Wl,--undefined,mprotect -o xray shapes.o
like "XRay" "$("$PERCALL" run -q -o p -- ./xray 2>&1)" 'xray has no probes, because XRay'
