#!/bin/bash
# SPDX-License-Identifier: MIT
# Small and odd terminals, hostile names, and giving the terminal back.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/top/screen.sh
. "$HERE/screen.sh"
# shellcheck source=tests/report/known.sh
. "$ROOT/tests/report/known.sh"

describe_server known
describe odd <<'END'
command 'app \033]2;title\007\033[2J'
note 'a note\033]2;title\007'
thread 101 'worker\033]2;title\007'
path 1 5000 'std::__detail::_Map_base<std::pair<int const, long>, std::allocator<int> >::find_slot'
call 5000 1
slow 5000
path 1 4000 'evil\033]2;title\007\r\n\302\233'
call 4000 1
slow 4000
path 1 3000 '関数の名前がとてもとても長いのです'
path 1 2000 'bad\377\376%n%s'
END

for locale in C xx_XX.UTF-8; do
	open_terminal 38 10 env LC_ALL=$locale "$PERCALL" top known
	eventually "LC_ALL=$locale, 38x10: rows show" names '^parse next_token eval memcpy apply $'
	shows "LC_ALL=$locale, 38x10: the header and the key bar fit" 'overhead 10\.0% exact perf.*F10 ?Quit'
	all=
	for step in Enter:p99 NPage:'#' 2:'\|-' 3:'\+ parse' 4:worker 5:'\|main' 6:Notes F1:tail F2:Columns; do
		press "${step%%:*}"
		await "${step#*:}"
		all+=$(screen)
	done
	is "LC_ALL=$locale: every view is ASCII" "$(LC_ALL=C tr -d '\n -~' <<<"$all")" ""
done

for size in 1x1 200x60 5x40 100x3 38x10; do
	term resize-window -x "${size%x*}" -y "${size#*x}"
	press 1 Enter Down 2 '*' 3 4 5 Down Enter 6 F1 F6 Down F2 1 / p Enter
done
term resize-window -x 150 -y 30
shows "any size is survived, and a resize brings columns back" 'p50 +p99 +max.*F10 Quit'

open_terminal 38 10 "$PERCALL" top odd
shows "a long C++ name keeps its own part" 'find_slot'
shows "wide characters are cut by cells" '関数の名前[^'$'\n'']*'$'\n'' +14\.3%'
term pipe-pane "cat >$SCRATCH/raw"
term resize-window -x 120 -y 30
shows "control characters show as ?" 'evil\?\]2;title\?\?\?\?'
shows "bytes that are not text stay harmless" 'bad..%n%s'
press Down Enter 2 3 4 5 6 q
await 'status 0'
must wait_for 30 grep -q 'status 0' raw
is "no view lets a control character through" "$(grep -acP '\x1b\]2|\x07|\xc2\x9b' raw)" 0

open_terminal 100 20 env NO_COLOR=1 "$PERCALL" top known
await next_token
is "NO_COLOR leaves no colour" "$(coloured_screen | grep -acP '\x1b\[([0-9;]*;)?[34][0-8][;m]')" 0
eventually "the cursor shows without it" coloured_screen '7m[^'$'\n'']*parse'
open_terminal 100 20 env TERM=vt100 "$PERCALL" top known
shows "a VT100 will do" 'parse.*next_token'
open_terminal 100 20 env TERM=dumb "$PERCALL" top known
shows "a terminal that cannot draw is named" "type 'dumb'.*-b.*status 2, modes kept"
open_terminal 100 20 "$PERCALL" top --sort speed known
shows "an error leaves the terminal restored" "no column 'speed'.*status 2, modes kept"

state() { term display -p '#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag}'; }
for signal in INT TERM HUP QUIT USR1 SEGV ABRT; do
	open_terminal 100 20 "$PERCALL" top known
	await next_token
	[ $signal != INT ] || is "top takes the screen, the cursor, the mouse and the keypad" "$(state)" "1 0 1 1"
	kill -$signal "$(cat top.pid)"
	shows "SIG$signal ends top, with the modes restored" "status $((128 + $(kill -l $signal))), modes kept"
	is "SIG$signal gives back screen, cursor, mouse and keypad" "$(state)" "0 1 0 0"
done

open_terminal 100 20 env PS1='$ ' HISTFILE= bash --norc
write "'$PERCALL' top known"
press Enter
await next_token
press C-z
shows "Ctrl-Z stops top" Stopped
is "and gives the terminal back" "$(state)" "0 1 0 0"
write fg
press Enter
await next_token
press C
eventually "fg resumes it" names '^next_token '
is "with the terminal taken again" "$(state)" "1 0 1 1"
press q

open_terminal 100 20 strace -qq -e trace=rt_sigaction -o actions "$PERCALL" top known
await next_token
press q
await 'status 0'
is "Ctrl-Z is not ignored while top draws" "$(grep -c 'SIGTSTP, {sa_handler=SIG_IGN' actions)" 0
