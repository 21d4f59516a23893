#!/bin/bash
# SPDX-License-Identifier: MIT
# The parts that compilers split off a function count towards that function.
# shellcheck source=tests/symbols/common.sh
. "$(dirname "$0")/common.sh"

# owners FILE REGEX: the flags and names of the symbols whose linker names match, each pair once.
owners() { field "$1" "$2" 3,5 | sort -u | xargs; }

must clang++ -O2 -fbasic-block-sections=all -o blocks "$HERE/programs/parts.cc"
is "basic block sections are parts of their function" "$(owners blocks '^work\.__part\.')" "1 work"
must "$PERCALL" run -q --mode sample -o blocks.prof -- ./blocks
is "and are sampled as that function" "$(hottest blocks.prof)" work
is "with no rows of their own" "$(query blocks.prof '[.functions[].name | select(test("__part"))] | length')" 0

# assemble NAME...: prints a local function of each name.
assemble() {
	local name
	for name; do
		printf '.type "%s", %%function\n"%s": ret\n.size "%s", .-"%s"\n' "$name" "$name" "$name" "$name"
	done
}
{
	assemble f f.cold f.cold.2 f.eh f.warm f.cold.1.__part.3 g.isra.0 g.isra.0.__part.12 f.part.0 f.colder
	printf 'f.__part.9:\n'
	assemble next
} >named.s
must gcc -shared -Wl,-z,noexecstack -o named.so named.s
is "every kind of part is known" "$(field named.so '^f\.(cold(\.|$)|eh|warm)' 3,5 | uniq -c | xargs)" "5 1 f"
is "the part of a clone goes to the clone" "$(field named.so '^g.*__part' 7)" "$(field named.so '^g\.isra\.0$' 1)"
is "functions with similar names stay functions" "$(owners named.so '^f\.(part|colder)')" "0 f.colder 0 f.part.0"
is "an empty part does not claim the function after it" "$(owners named.so '^next$')" "0 next"
