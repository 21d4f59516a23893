#!/bin/bash
# SPDX-License-Identifier: MIT
# Watching running programs in a real terminal.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/top/screen.sh
. "$HERE/screen.sh"

must gcc -O1 -g -finstrument-functions -o probed "$HERE/programs/server.c" -Wl,--no-as-needed "${WITH_PERCALL[@]}"
must gcc -O1 -g -o plain "$HERE/programs/server.c"
NL=$'\n'

# cell FUNCTION N: its Nth figure, without a mark.
cell() { screen | awk -v name="$1" -v n="$2" '$NF == name { sub(/^[~?>]/, "", $n); print $n }'; }
above() { awk -v value="$(cell "$1" "$2")" -v least="$3" 'BEGIN { exit !(value + 0 > least) }'; }
reads() { [ "$(cell "$1" "$2")" = "$3" ]; }
rest() {
	rm -rf resting
	touch rest
	must wait_for 30 test -d resting
}

open_terminal 140 30 "$PERCALL" top -d 0.3 -o whole -- ./probed
eventually "a launched program shows live" names '^parse '
shows "the header says so" "probed +● live.*overhead [0-9.]+%.*last 0\.[0-9]+s"
shows "there is a sparkline" "[▁▂▃▄▅▆▇] +parse"
hides "the program's output stays off the screen" listening
press 7
shows "and is in its own view, as plain text" "$NL listening"
press 1 F7 L
shows "F7 shows all since the start" 'since start'
eventually "L brings the bad tail to the top" names '^lookup '
press / m a i n Enter Escape
eventually "where its p99 is red" coloured_screen "38;5;167m[^$NL]* lookup"
press / l o o k Enter Escape Enter
shows "its slowest calls are listed with their path" 'Slowest calls.*< main'
press Escape F7 P
await 'last 0\.'

# Sorting lets go of the rows, and moving the cursor holds them, in whichever order they have then.
held_as_usual() {
	press P Down 2
	await total%▼
	press 1
	await cpu%▼
	matches names '^parse lookup '
}
must wait_for 60 held_as_usual
touch slow
overtaken() {
	press Up Down
	above render 1 "$(cell parse 1 | tr -d %)"
}
must wait_for 30 overtaken
eventually "rows hold still while the cursor moves" names '^parse lookup '
eventually "later they are sorted again" names '^render parse lookup '
eventually "and the cursor is still on its function" selected ' lookup'

rm slow
press P
eventually "the last interval follows the program" names '^parse '
press F8
await 'Δp50'
touch slow
shows "a mark shows what got slower since" "x[0-9]+ [^$NL]* render"
press F8
hides "the mark can be dropped" 'Δp50'
rm slow

# The save is answered after any frame that was under way.
press p F9 C-u e a r l y Enter
await 'paused.*Saved early'
frozen=$(screen | head -n 20)
sleep 1
is "a pause holds the figures" "$(screen | head -n 20)" "$frozen"
press p
shows "and ends" '● live'

touch stop
shows "when the program ends its figures stay" "exited with status 3.*since start.* lookup"
press F9 C-u l a t e Enter
await 'Saved late'
press q
shows "its output is passed on at the end" 'listening.*served [0-9]+.*status 0, modes kept'
served=$(screen | awk '/^served/ { print $2 }')
is "F9 saved every call" "$(figure late lookup .calls)" "$served"
is "so did -o" "$(figure whole lookup .calls)" "$served"
rm stop

touch slow
open_terminal 140 30 "$PERCALL" top -d 0.3 --ticks --since-start -c calls/s,calls,p50,max -- ./probed
must wait_for 60 above render 2 50
rest
press r
shows "r counts from now on" 'since reset'
touch step
check "so that the count starts again" wait_for 30 reads render 2 1
press R
check "R takes it back" wait_for 30 above render 2 50
pid=$(screen | awk 'NR == 1 { print $2 }')
press q
await 'status 0'
check "quitting ends a program that top started" test ! -e "/proc/$pid"
rm slow rest

./probed >probed.out 2>probed.err &
probed=$!
must wait_for 30 grep -qs listening probed.out
open_terminal 140 30 "$PERCALL" top -d 0.3
shows "the picker offers a process with probes" "$probed +[0-9.]+ +1 probes +\./probed"
kinds() { screen | awk '$1 ~ /^[0-9]+$/ { print $4 == "probes" }' | uniq | xargs; }
eventually "and those come first" kinds '^1 0$'
press /
write "$probed ./probed"
press Enter
eventually "Enter watches it" names '^parse '
rest
"$PERCALL" top -p $probed -d 0.1 --since-start -c calls >second &
second=$!
must wait_for 30 grep -qs function second
touch step
check "a second viewer sees the same program, from when it came" wait_for 30 grep -qE '^ +1 parse' second
kill $second
wait $second
refreshes 15
rm rest
check "the first goes on when the second has left" wait_for 30 above parse 3 0
press q
await 'status 0'

./plain >plain.out 2>plain.err &
plain=$!
must wait_for 30 grep -qs listening plain.out
if [ "$(uname -m)" = x86_64 ]; then
	open_terminal 140 30 "$PERCALL" top -d 0.3 -p $plain
	shows "a program without probes is patched and counted" "% +[0-9.]+ [^$NL]* lookup"
	press / l o o k u p Enter x
	shows "x removes a function's probe" "% +>0 [^$NL]* lookup partial"
	press x
	shows "and adds it again" "% +>[1-9][^$NL]* lookup partial"
	press q
	await 'status 0'
else
	skip "a program without probes is patched and counted" "patching needs x86-64"
fi
touch stop
wait $probed
is "a watched program runs on, to its own end" $? 3
wait $plain
is "so does a patched one" $? 3
rm stop

# shellcheck disable=SC2016
open_terminal 100 20 "$PERCALL" top -- sh -c 'read -r line; echo "got $line"; yes | head -n 1000000; echo last'
await Functions
press 7 Enter h i Enter
shows "the program can be typed to, and a flood of output is followed" "y$NL last"
press q
shows "the end of the flood is passed on" "y${NL}last${NL}status 0, modes kept"

# Every key but those that quit or write a file, and clicks, while frames come 100 times a second.
keys=(Up Down Down Left Right Enter Enter Escape BSpace Space Tab BTab Home End NPage PPage F1 F2 F5 F6 F7 F8
	1 2 3 4 5 6 '*' + - '<' '>' I L T C P M b d e m n N o p r R u x)
open_terminal 100 25 "$PERCALL" top -d 0.01 -- ./plain
await Functions
RANDOM=1
for ((round = 0; round < 150; round++)); do
	some=()
	for ((i = 0; i < 12; i++)); do
		some+=("${keys[RANDOM % ${#keys[@]}]}")
	done
	((round % 7)) || some+=(F3 r Enter)
	((round % 11)) || some+=(F4 o Enter)
	((round % 13)) || term resize-window -x $((20 + RANDOM % 140)) -y $((10 + RANDOM % 40))
	term send-keys -- "${some[@]}"
	printf -v x %x $((33 + RANDOM % 40))
	printf -v y %x $((35 + RANDOM % 7))
	term send-keys -H 1b 5b 4d 20 "$x" "$y" 1b 5b 4d 23 "$x" "$y"
done
term resize-window -x 100 -y 25
hides "random keys and clicks do not end top" 'status [0-9]+, modes'
press F10
shows "which then quits as usual" 'status 0, modes kept'
