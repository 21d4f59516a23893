#!/bin/bash
# SPDX-License-Identifier: MIT
# A profile replaces only a profile or an empty file, and a report neither a profile nor a program.
# shellcheck source=tests/session/common.sh
. "$(dirname "$0")/common.sh"

export TMPDIR=$SCRATCH/tmp
mkdir tmp files
build hooks ends
must "$PERCALL" run -q -o good -- ./ends
sleep 600 &
idle=$!

cd files || exit 1
cp ../ends prog
cp ../good profile
echo 'int main(void);' | tee prog.c percall.out >"[a].$idle"
printf '#!/bin/sh\n' >script
ln -s prog.c link
ln -s prog program-link
ln -s profile profile-link
listing() { find . -printf '%p %y %i %s %T@\n' | grep -v '^\. ' | sort; }
before=$(listing)

# refused NAME REASON ARG...: percall fails, and no file is changed or made.
refused() {
	like "$1" "$(outcome "$PERCALL" "${@:3}")$(diff <(listing) - <<<"$before")" \
		"^percall: will not replace .*$2.*status 2\$"
}

refused "run: the program" "is a program" run -o prog -- ./prog
refused "run: its source" "not a profile" run -o prog.c -- touch ran
refused "run: through a link" "not a profile" run -o link -- touch ran
refused "run: the default name" "percall.out: it is not a profile" run -- touch ran
refused "run: a name that %p may give" "$idle: it is not a profile" run -o '[a].%p' -- touch ran
refused "attach" "not a profile" attach -p $idle --for 0.1 -o prog.c
refused "attach: with %p" "$idle: it is not a profile" attach -p $idle --for 0.1 -o '[a].%p'
refused "top" "is a program" top -b -n 1 -o prog -- touch ran
refused "merge" "not a profile" merge -o prog.c profile profile
for file in prog script program-link; do
	refused "report: $file" "is a program" report -o $file profile
done
refused "report: its input" "is a profile" report -f json -o profile profile
refused "report: its input, by a link" "is a profile" report -o profile-link profile-link
refused "report: its input, from stdin" "is a profile" report -o profile - <../good
refused "stat" "is a program" stat -o prog -- touch ran
refused "stat --append" "is a program" stat --append -o prog -- touch ran
like "serve --save" "$(outcome "$PERCALL" serve -p $idle --save prog.c)$(diff <(listing) - <<<"$before")" \
	"cannot make the folder prog.c.*status 2\$"
cd .. || exit 1

# shellcheck disable=SC2094
like "the file that takes the program's output" "$("$PERCALL" run -o log -- echo hello 2>&1 >log)" \
	"output is redirected to it"

like "a file that turns up during the run" \
	"$(outcome "$PERCALL" run -q -o late -- sh -c './ends; echo results >late')" \
	"will not replace late.*the profile is in $TMPDIR/percall-.* instead.status 0"
is "is kept, and so is the profile" "$(cat late) $(calls tmp/percall-*.out work)" "results 1000"

: >empty
must "$PERCALL" run -q -o old -- true
echo notes >'n.1.txt'
for file in empty old; do
	"$PERCALL" run -q -o $file -- ./ends
	is "$file: is replaced" "$? $(calls $file work)" "0 1000"
done
check "%p beside files that it cannot name" "$PERCALL" run -q -o 'n.%p' -- ./ends
check "/dev/null" "$PERCALL" run -q -o /dev/null -- ./ends
"$PERCALL" run -q -o - -- ./ends >redirected
is "standard output" "$(calls redirected work)" 1000
mkfifo pipe
"$PERCALL" run -q -o pipe -- ./ends &
is "a pipe" "$(calls pipe work)" 1000
