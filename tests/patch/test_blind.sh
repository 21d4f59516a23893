#!/bin/bash
# SPDX-License-Identifier: MIT
# Probes get in wherever they can, and a count that may be short is marked.
# shellcheck source=tests/patch/puppet.sh
. "$(dirname "$0")/puppet.sh"

# attached NAME COMMAND...: attaches once it has made the file "ready", and then makes "go".
attached() {
	local name=$1 target tool
	shift
	rm -f ready go err p
	"$@" >out 2>&1 &
	target=$!
	must wait_for 60 test -e ready
	"$PERCALL" attach -p $target -o p --overhead 0 >/dev/null 2>err &
	tool=$!
	must wait_for 60 grep -qs Ctrl-C err
	touch go
	wait $target
	is "$name: the program ends well" "$? $(<out)" "0 done"
	wait $tool
}
GATE=(traceable touch=ready await=go)

for how in prctl seccomp; do
	if ! ./deny_exec $how true; then
		skip "MemoryDenyWriteExecute by $how" "this kernel lacks it"
		continue
	fi
	must ./deny_exec $how "$PERCALL" run -q -o p -- ./puppet work=20 load=./one.so run=30 >out
	is "MemoryDenyWriteExecute by $how: run counts" "$(counts p work one_work)" "20 31"
done
attached "MemoryDenyWriteExecute" ./deny_exec "${how/seccomp/prctl}" ./puppet "${GATE[@]}" work=20
is "MemoryDenyWriteExecute: attach counts" "$(counts p work)" 20

like "with no room for trampolines, run says why it samples" \
	"$(./deny_exec anonymous "$PERCALL" run -q -o p -- ./puppet hot=200000000 2>&1)" \
	"only sampled.*forbids executable memory.*allow that"
is "and finds the hot function" "$(query p .mode) $(figure p hot '.samples > 0')" "sample true"
must ./deny_exec anonymous "$PERCALL" run -q --mode auto -o p -- ./puppet work=1 >out 2>&1
like "a mode that was asked for stays" "$(query p .mode) $(notes p)" "^auto .*puppet has no probes"
must gcc -O2 -pthread -finstrument-functions -o hooked "$PROGRAMS/puppet.c"
must ./deny_exec anonymous "$PERCALL" run -q -o p -- ./hooked work=20 >out 2>&1
is "a program with probes of its own is still counted" "$(counts p work)" 20
must "$PERCALL" run -q -o p -- sh -c './puppet work=5; ./deny_exec anonymous ./puppet work=7' >out 2>&1
is "a module that has probes in only some processes is marked" "$(counts p work)" 5+

profile "a budget" --overhead 10% -- ./puppet hot=300000000
like "a library function is marked when its caller loses its probes" "$(counts p hot getppid)" \
	'^[0-9]+\+ [0-9]+\+$'

# Root could look into it anyway.
mkdir public
cp "$PERCALL" "$BUILD/libpercall.so.0" "$BUILD/libpercall-preload.so" public
chmod -R a+rwX "$SCRATCH"
user=()
[ "$(id -u)" != 0 ] || user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
must "${user[@]}" public/percall run -q -o theirs -- ./puppet undumpable load=./one.so run=30 >out
is "a library that an undumpable process loads is counted" "$(counts theirs one_work)" 31

must gcc -O2 -o pages "$PROGRAMS/pages.c"
# changed HOW COUNTS [NOTE]: it leaves by _exit() right afterwards.
changed() {
	is "$1: same as plain" "$("$PERCALL" run -q -o p -- ./pages "$1" 2>err; echo $?)" "$(./pages "$1"; echo $?)"
	is "$1: counts" "$(counts p astride inside main)" "$2"
	like "$1: the warning" "$(<err)" "${3:-^$}"
}
changed drop "10000 10000 1"
changed drop-half "10000 10000 1"
changed drop-data "10000 10000 1"
changed move "10000 10000 1"
changed map-half "10000+ 10000+ 1" "replaced.* code of pages"
changed move-from-file "10000+ 10000+ 1" "replaced.* code of pages"
changed rewrite "1000+ 1000+ 1" "made code of pages writable"
changed rewrite-and-drop "1000+ 1000+ 1" "made code of pages writable"

must "$PERCALL" run -q -o p -- ./puppet work=20 drop await-probe work=30 >out 2>&1
is "probes that are dropped behind libc's back return, and are marked" "$(counts p work)" 50+
must "$PERCALL" run -q -o p -- ./puppet work=20 fork drop await-probe work=30 >out 2>&1
is "in a fork too" "$(counts p work)" 50+
attached "dropped code" ./puppet "${GATE[@]}" work=20 drop await-probe work=30
is "and when attached" "$(counts p work)" 50+
attached "code that libc drops" ./puppet "${GATE[@]}" work=20 drop-by-libc work=30
is "when attached, that keeps its probes" "$(counts p work)" 50

attached "libraries" ./puppet "${GATE[@]}" work=20 load=./one.so await-plugin run=111 unload \
	load=./two.so await-plugin run=222
is "a library that takes another's place has its own counts, marked as late" \
	"$(counts p work one_work two_work)" "20 111+ 222+"
attached "a reload" ./puppet load=./one.so "${GATE[@]}" run=10 unload load=./one.so await-plugin run=20
is "a library that comes back between two looks gets its probes again" "$(counts p one_work)" 30+

flashes=()
for _ in {1..20}; do flashes+=(load=./one.so unload); done
attached "brief libraries" ./puppet "${GATE[@]}" "${flashes[@]}" load=./two.so await-plugin
like "a library that comes and goes between two looks is mentioned" "$(notes p)" "too quick"

attached "writable code" ./puppet unprotect "${GATE[@]}" work=20
is "code that is writable already is left alone" "$(query p '.skipped[] | select(.name == "work").reason')" \
	"the program has made its code writable"

seq -f 'int f%g(int x) { return x * 3 + 1; }' 8000 | cat - "$PROGRAMS/checksum.c" >opaque.c
must gcc -s -fno-asynchronous-unwind-tables -o opaque opaque.c
like "a program whose functions cannot be found is sampled" \
	"$("$PERCALL" run -q -o p -- ./opaque 2>&1 >/dev/null; query p .mode)" "neither symbols.*sample$"

must gcc -O2 -o checksum "$PROGRAMS/checksum.c"
is "a module that hashes its code is left alone" "$("$PERCALL" run -q -o p -- ./checksum 2>err)" "$(./checksum)"
like "and the user is told" "$(<err)" "checks its own code"

attached "a fork" ./puppet "${GATE[@]}" work=20 fork load=./one.so await-plugin
is "a fork is found late, so the counts are marked" "$(counts p work)" 20+

attached "a brief fork" ./puppet "${GATE[@]}" fork work=30
like "a fork that is too brief to be found is mentioned" "$(notes p)" "forked. Counts lack"

# The second breakpoint is on an instruction that a probe's jump would cover.
must "$PERCALL" run -q -o p --only '*@pages' -- gdb -batch -nx -iex 'set debuginfod enabled off' -ex 'break main' -ex run \
	-ex 'break *inside + 1' -ex continue -ex delete -ex continue --args ./pages none >out 2>&1
like "a program under a debugger is left alone" "$(notes p) $(<out)" \
	"under gdb has no probes.*Breakpoint 2,.*$(./pages none)"

rm -f ready
strace -o /dev/null ./puppet touch=ready hot=20000000000 >out &
must wait_for 60 test -e ready
target=$(pgrep -P $! -x puppet)
like "attach samples a process that it cannot trace, and says why" \
	"$("$PERCALL" attach -q -p "$target" -o p --for 0.3 2>&1; query p .mode)" \
	"only sampled.*strace.*sample$"
kill "$target"
wait 2>/dev/null
