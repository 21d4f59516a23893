#!/bin/bash
# SPDX-License-Identifier: MIT
# Resource limits bind the program as they would without percall. If one binds the tool too, the
# tool names it, and the program runs to its end.
# shellcheck source=tests/session/common.sh
. "$(dirname "$0")/common.sh"

if [ "${UNDER_ASAN:-}" ]; then
	skip "limits" "ASan needs terabytes of addresses"
	exit
fi

# under OPTIONS COMMAND...
under() (
	# shellcheck disable=SC2086
	ulimit $1 && shift
	outcome env "$@"
)

build plain inherit
build hooks ends
for limit in '-v 150000' '-d 20000' '-f 0' '-n 6' '-s 64' '-t 1'; do
	for command in "run -q -o p" "stat -o counts"; do
		# shellcheck disable=SC2086
		is "${command%% *}, soft $limit: the program has it" \
			"$(under "-S $limit" "$PERCALL" $command -- ./inherit | grep -E '^(limit|signal|status)')" \
			"$(under "-S $limit" ./inherit | grep -E '^(limit|signal|status)')"
	done
	rm -f p
	is "soft $limit: the tool does not" \
		"$(under "-S $limit" "$PERCALL" run -q -o p -- ./ends _exit) $(calls p work)" "status 7 1000"
done

cp p good
like "-f 0 is found before the run" "$(under '-f 0' "$PERCALL" run -o p -- touch ran)" \
	"^percall: cannot write p: File too large, under ulimit -f 0.status 2\$"
check "which does not start" test ! -e ran
like "-f 0 with no file to write" "$(under '-f 0' "$PERCALL" run -q -o /dev/null -- ./ends _exit)" \
	"ulimit -f.*status 7\$"
for command in "report -o out good" "merge -o out good" "stat -o out true"; do
	# shellcheck disable=SC2086
	like "-f 0: ${command%% *}" "$(under '-f 0' "$PERCALL" $command)" "ulimit -f 0.status 2\$"
done

# From just enough for the loader upwards, the tool runs out at one place after another. The program
# has run if it left a file.
build "${WAYS[-1]}" ends
job=(sh -c 'echo >ran; ./ends; exit 7')
while read -r option step last; do
	wrong='' named=0
	for ((limit = step; limit <= last; limit += step)); do
		[[ $(under "$option $limit" "$PERCALL" --version) == *"status 0" ]] || continue
		[ "$(under "$option $limit" "${job[@]}")" = "status 7" ] || continue
		rm -f ran p
		said=$(under "$option $limit" "$PERCALL" run -q -o p -- "${job[@]}")
		[ -e ran ] && status=7 || status=2
		if [[ $said != *"status $status" ]]; then
			wrong+="$limit: $said"$'\n'
		elif [[ $said == *ulimit*" $option"* ]]; then
			named=$((named + 1))
		elif [ ! -e p ] || [ "$(calls p work)" != 1000 ]; then
			[[ $(query p '.notes[]') == *ulimit*" $option"* ]] || wrong+="$limit: $said"$'\n'
		fi
	done 2>/dev/null
	is "hard $option: the status is true, and any loss names the limit" "$wrong" ""
	[ "$option" = -s ] || between "hard $option: it did bind the tool" $named 1 1000
done <<'END'
-v 2000 70000
-d 400 12000
-n 1 32
-s 32 192
END

# The tool's CPU time goes into the many programs, each of which stays far below the limit.
rm -f p
# shellcheck disable=SC2094
(ulimit -t 1 && exec "$PERCALL" run -q -o p -- sh -c \
	'until [ -s said ]; do sh -c "for i in 1 2 3 4 5 6 7 8 9; do ./ends; done"; done; exit 7' 2>said)
like "hard -t: the program runs on" "$? $(cat said)" "^7 .*ulimit -t"
between "hard -t: and the profile is saved" "$(calls p work)" 1000 1e12

# The same signal as when a single step takes the tool to the limit.
build plain signals
(ulimit -t 1000 && exec "$PERCALL" run -q -o p -- ./signals >log 2>said) &
must wait_for 60 has_lines log 1
kill -XCPU $!
must wait_for 60 grep -q stand-by /proc/$!/cmdline
kill -TERM $!
wait $!
is "a tool that has given up passes on signals and the status" "$? $(tail -n 1 log)" "5 TERM"
like "and names the limit" "$(cat said)" "cannot go on within 'ulimit -t 1000'"

# Planning would take 1.7 GB of addresses for this library's code.
if [ "$(uname -m)" = x86_64 ]; then
	must gcc -shared -o libvast.so -x assembler - <<<'.section .note.GNU-stack; .text; .fill 60000000, 1, 0xcc'
	build patch ends -Wl,--no-as-needed "$PWD/libvast.so"
	rm -f p
	like "a module that is too large for the limit is left alone" \
		"$(under '-v 600000' "$PERCALL" run -q -o p -- ./ends _exit)" "libvast.so has no probes.*ulimit -v 600000.*status 7"
	is "and the others are measured" "$(calls p work)" 1000
fi
