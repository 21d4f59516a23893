# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Call counts against callgrind's. Source it after tap.sh.

# callgrind_counts FILE: prints "MODULE ADDRESS CALLS RUNS" for each place that is called, or that
# starts a function, where RUNS is how often the instruction there ran.
callgrind_counts() {
	awk '
		function base(line) { sub(/.*[=\/]/, "", line); return line }
		/^ob=/ { module = base($0) }
		/^cob=/ { callee_module = base($0) }
		/^cfn=/ { fragment = /\.cold/ }
		/^calls=/ {
			if (!fragment)
				calls[(callee_module ? callee_module : module) " " $2] += substr($1, 7)
			callee_module = ""
			getline
			next
		}
		/^0x/ { runs[module " " $1] += $3 }
		END { for (place in runs) printf "%s %.0f %.0f\n", place, calls[place], runs[place] }' "$1"
}

# linkage_tables FILE: prints "MODULE START END" for each. Stubs are not functions, and
# callgrind gives .init and .fini to no module.
linkage_tables() {
	local name address size
	readelf -SW "$1" | sed 's/.*\]//' | while read -r name _ address _ size _; do
		[[ ! $name =~ ^\.(plt.*|init|fini)$ ]] || echo "${1##*/} $((0x$address)) $((0x$address + 0x$size))"
	done
}

# against_callgrind 'FILE...' COMMAND...: runs it plainly, under callgrind and under percall, into
# plain.out and percall.txt. For the functions of these files, sets $executed, $probed and $equal,
# and leaves the rest in the file "differences".
#
# A count is right if callgrind saw as many calls, or as many runs of the first instruction: it
# misses tail calls in stripped code, and takes a loop that starts a function for calls.
against_callgrind() {
	local files=$1 file
	shift
	"$@" >plain.out </dev/null
	valgrind.bin -q --tool=callgrind --dump-instr=yes --compress-strings=no --compress-pos=no \
		--skip-plt=no --callgrind-out-file=callgrind.out "$@" >/dev/null </dev/null
	# valgrind adds this variable, and programs that go through their environment count it.
	LD_PRELOAD='' "$PERCALL" run -q -o counted -- "$@" >percall.txt </dev/null
	for file in $files; do
		linkage_tables "$(realpath "$file")"
	done >tables
	callgrind_counts callgrind.out >truth
	"$BUILD/tests/patch/counts" counted >ours
	# shellcheck disable=SC2034 # for the caller
	read -r executed probed equal < <(awk '
		function number(text, value, i) {
			for (i = 3; i <= length(text); i++)
				value = value * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
			return value
		}
		function is_stub(module, address, i) {
			for (i in low)
				if (owner[i] == module && address >= low[i] && address < high[i])
					return 1
		}
		BEGIN { printf "" >"differences" }
		FILENAME == "tables" { owner[NR] = $1; low[NR] = $2; high[NR] = $3; wanted[$1]; next }
		!($1 in wanted) { next }
		FILENAME == "ours" && is_stub($1, number($2)) { next }
		FILENAME == "ours" { ours[$1 " " $2] = $3; name[$1 " " $2] = $4; next }
		{ place = $1 " " $2; ran[place] }
		!(place in ours) && (!$3 || is_stub($1, number($2))) { next }
		{ executed++ }
		!(place in ours) { print place, "has no probe; callgrind", $3 >"differences"; next }
		{ probed++ }
		ours[place] == $3 || ours[place] == $4 { equal++; next }
		{ print place, name[place], ours[place], "callgrind", $3, $4 >"differences" }
		END {
			for (place in ours) {
				if (place in ran)
					continue
				executed++
				probed++
				print place, name[place], ours[place], "callgrind 0" >"differences"
			}
			print executed + 0, probed + 0, equal + 0
		}' tables ours truth)
}
