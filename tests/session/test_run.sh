#!/bin/bash
# SPDX-License-Identifier: MIT
# The program under "percall run" inherits what it would have, and bad input gets a clear answer.
# shellcheck source=tests/session/common.sh
. "$(dirname "$0")/common.sh"

build hooks inherit
build hooks ends

same_as_plain "inherits the same" ./inherit 'two words' '' --mode -- $'\xff'
same_as_plain "so does a grandchild" sh -c './inherit; true'
LD_PRELOAD=libm.so.6 same_as_plain "the user's own preload is kept" sh -c './inherit; true'
LD_PRELOAD='' same_as_plain "and an empty one" ./inherit
is "the user's preload is loaded" \
	"$(LD_PRELOAD=libresolv.so.2 "$PERCALL" run -q -o p -- sh -c 'grep -c "r-xp.*libresolv" /proc/self/maps')" 1
is "an empty environment stays empty" "$(env -i "$PERCALL" run -q -o p -- /usr/bin/env)" ""
(
	trap '' HUP PIPE CHLD
	ulimit -Sn 200
	same_as_plain "ignored signals, limits and descriptors pass through" ./inherit 7</dev/null
)
is "blocked signals pass through" "$(env --block-signal=INT,CHLD "$PERCALL" run -q -o p ./inherit)" \
	"$(env --block-signal=INT,CHLD ./inherit)"
is "closed stdin and stderr stay closed" "$(env "$PERCALL" run -o p -- ./inherit <&- 2>&-)" \
	"$(env ./inherit <&- 2>&-)"
is "and the profile is sound" "$(calls p main)" 1
is "stdin is the program's" "$(echo hello | "$PERCALL" run -q -o p -- cat)" hello
is "ldd lists the same libraries" "$("$PERCALL" run -q -o p -- ldd ./ends 2>/dev/null | wc -l)" \
	"$(ldd ./ends | wc -l)"

# The program closes its stdout, and goes on only once the reader has seen the end of it.
"$PERCALL" run -q -o p -- bash -c 'exec >&-; until [ -e seen ]; do sleep 0.05; ((SECONDS < 60)) || exit; done' |
	{ cat && touch seen; }
is "percall holds no pipe open" "${PIPESTATUS[0]}" 0
# shellcheck disable=SC2016
check "children that the shell gave percall are no daemons" \
	timeout 60 bash -c 'exec "$0" run -q -o p -- ./ends 2> >(cat)' "$PERCALL"

"$PERCALL" run -- ./ends >out 2>err
is "the table goes to stderr" "$(wc -c <out) $(grep -cw work err)" "0 1"
is "the default file is percall.out" "$(calls percall.out work)" 1000
is "only its owner can read it" "$(stat -c %a percall.out)" 600
"$PERCALL" run -q -o 'of-%p' -- sh -c 'echo $$' >pid
check "%p is the program's pid" test -s "of-$(cat pid)"
"$PERCALL" run -q -o - -- ./ends >piped
is "a profile can go to stdout" "$(calls piped work)" 1000
"$PERCALL" run -q --mode ' EXACT ' -o p ./ends
is "modes are read in any case" "$(query p .mode)" exact

copy_percall "$SCRATCH/odd: folder"
is "percall works from a folder with a colon and a space" \
	"$(outcome "$SCRATCH/odd: folder/percall" run -q -o p -- sh -c ./ends) $(calls p work)" \
	"status 0 1000"
"$PERCALL" run -q --only nothing_at_all -o outer -- "$PERCALL" run -q -o p -- ./ends 2>/dev/null
is "percall runs under percall" "$(calls p work)" 1000

# refused NAME REGEX ARG...: the earlier profile must survive, and the program must not run.
refused() {
	local name=$1 regex=$2
	shift 2
	like "$name" "$(outcome "$PERCALL" run -o percall.out "$@")" "^percall: $regex\$"
	if [ -e ran ] || ! cmp -s percall.out earlier; then fail "$name: leaves all as it was"; fi
}
cp percall.out earlier
printf '#!/bin/sh\r\ntrue\r\n' >crlf
chmod +x crlf
refused "no program" "name a program.*status 2"
refused "a missing program" "cannot run './nothing': No such file.*status 127" ./nothing
refused "one not in PATH" "cannot run 'ends': it is not in PATH; put \./ .*status 127" ends
refused "one that is not executable" "cannot run './out': Permission denied.status 126" ./out
refused "a folder" "cannot run '/': Is a directory.status 126" /
refused "a script with CRLF" ".*CRLF.status 127" ./crlf
refused "an unwritable output" ".*no/such/p.*status 2" -o no/such/p touch ran
refused "an unknown mode" "unknown mode 'fast'.*exact.*status 2" --mode fast touch ran
refused "an unknown event" ".*instructoins.*instructions.*status 2" -e instructoins touch ran
refused "a bad budget" "--overhead takes a number.*status 2" --overhead lots touch ran
refused "a time without a unit" "--trace takes a time.*status 2" --trace=5 touch ran
refused "options that contradict" "--blocked works only with.*status 2" --mode exact --blocked touch ran
