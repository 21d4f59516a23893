#!/bin/bash
# SPDX-License-Identifier: MIT
# Which modules and functions get probes.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/common.sh"

plugin() {
	local name=$1 file=$2
	shift 2
	must gcc -O2 -shared -fPIC -DNAME="$name" -o "$file" "$PROGRAMS/plugin.c" "$@"
}
host() { must gcc -O2 -o host "$PROGRAMS/host.c" -L. -llinked "-Wl,-rpath,$PWD" "$@"; }

mkdir sub
plugin linked liblinked.so.1.2 -Wl,-soname,liblinked.so.1
ln -s liblinked.so.1.2 liblinked.so.1
ln -s liblinked.so.1 liblinked.so
plugin one one.so
plugin two two.so
plugin b sub/libb.so
# shellcheck disable=SC2016 # for the loader to expand
plugin a sub/liba.so -DNEXT='"libb.so"' -Wl,--enable-new-dtags,-rpath,'$ORIGIN'
host

profile libraries -- ./host ./one.so ./two.so ./one.so sub/liba.so fork ./two.so
is "a linked library, from its constructor on" "$(called_by linked_work)" "forward:20 linked_start:1"
is "loaded, unloaded and loaded again, in a fork too" "$(calls one_start one_work two_start two_work)" \
	"2 202 2 202"
is "a library finds its neighbour" "$(calls a_work b_work) $(called_by dlopen)" "101 8 a_load:1 main:5"
is "libc is shown by name" "$(figure p printf '"\(.module) \(.calls)"')" "libc.so.6 25"
is "and has no probes of its own" "$(jq '[.edges[] | select(.caller == "printf")] | length' p.json)" 0

profile "--only a function" --only 'one_w*' -- ./host ./one.so
is "--only a function" "$(jq -r '[.functions[] | select(.calls) | .name] | join(" ")' p.json)" one_work
profile "--only a module" --only 'liblinked.so.1' -- ./host ./one.so
is "--only a module" "$(calls linked_work one_work main)" "21 none none"
profile "--only an import" --only printf -- ./host ./one.so
is "--only an import" "$(calls printf main dlopen)" "21 none none"
profile "--skip" --skip 'one.so, dl*' --skip 'forward@host' -- ./host ./one.so ./two.so
is "--skip" "$(calls main forward one_work two_work dlopen printf)" "1 none none 101 none 22"
like "--only libc says what it can do" \
	"$("$PERCALL" run -o p --only libc.so.6 -- ./host 2>&1)" 'libc\.so\.6 +printf|20 .*printf'

plugin linked liblinked.so.1.2 -Wl,-soname,liblinked.so.1 -finstrument-functions
profile "a library with hooks" -- ./host ./one.so
is "hooks and patches count a call once" "$(calls forward linked_work one_work)" "20 21 101"
plugin linked liblinked.so.1.2 -Wl,-soname,liblinked.so.1
host -finstrument-functions
profile "a program with hooks" -- ./host ./one.so
is "and the other way round" "$(calls main forward) $(called_by linked_work)" \
	"1 20 forward:20 linked_start:1"

# Work that grew with the square of their number would open each some hundred times.
must gcc -O2 -o hoard "$PROGRAMS/hoard.c"
mkdir many
for i in {1..200}; do cp one.so "many/$i.so"; done
must strace -o opened -e trace=%file "$PERCALL" run -q -o p -- ./hoard many/*.so
is "200 libraries are counted" "$(query p '[.functions[] | select(.name == "one_start").calls] | add')" 200
between "and each is looked at only as it comes" "$(grep -c 'many/1\.so' opened)" 1 10

must gcc -O2 -o busy "$PROGRAMS/busy.c"
profile "--overhead" --overhead 10% -- ./busy 3000
is "--overhead marks what it takes out" \
	"$(figure p hot .partial) $(figure p strlen .partial) $(figure p round_of_work .partial)" \
	"true true false"
between "and stops counting it" "$(calls hot)" 1 200e6
is "the rest stays exact" "$(calls round_of_work)" 3000
like "with no probe, the time is unmeasured and not 0" \
	"$("$PERCALL" run -o p --skip '*' -- ./busy 1 2>&1)" 'no time was measured'
profile "no budget" -- ./busy 50
is "run has no budget by default" "$(calls hot strlen)" "5000000 5000000"
must gcc -O2 -o leaning "$PROGRAMS/leaning.c"
profile "--overhead, with a long function that jumps to the hot one" --overhead 10% -- ./leaning
is "both lose their probes" "$(figure p hot .partial) $(figure p leaning .partial)" "true true"

# A second tool takes the probes as it finds them.
must gcc -O2 -no-pie -o busy "$PROGRAMS/busy.c"
"$PERCALL" run -q -o first --overhead 10% -- ./busy 1000000000 &
tool=$!
is_trimmed() {
	busy=$(pgrep -P $tool -x busy) && "$PERCALL" attach -q -p "$busy" --for 0.05 -o p 2>/dev/null &&
		[ "$(figure p hot .partial)" = true ]
}
check "a second tool marks what the first took out" wait_for 120 is_trimmed
between "and leaves it the rest" "$(code_differences "$busy" busy)" 5 1000
kill "$busy"
wait $tool || :

# A library that needs no libc, as ICU's data does not, starts before libc has set environ.
must gcc -shared -fPIC -nodefaultlibs -o libearly.so -x c - <<<'int early;'
must gcc -O2 -o after_early -x c - -Wl,--no-as-needed -lc -L. -learly "-Wl,-rpath,$PWD" <<<'int main(void) { return 0; }'
must "$PERCALL" run -q -o early.out -- ./after_early
is "a library that starts before libc does not keep the program from its probes" "$(figure early.out main .calls)" 1
