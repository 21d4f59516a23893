# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# A real terminal, through tmux. Source it after tap.sh.
export LC_ALL=C.UTF-8
unset NO_COLOR TMUX
terminals=0

term() { tmux -S "$SCRATCH/tmux.$terminals" -u -f /dev/null "$@"; }
close_terminal() { term kill-server 2>/dev/null; }
trap 'close_terminal; clean_up' EXIT

# open_terminal COLUMNS LINES COMMAND...: its pid goes to top.pid. When it ends, the terminal shows
# its status, and whether it left the terminal's modes as it found them.
open_terminal() {
	local columns=$1 lines=$2
	shift 2
	close_terminal
	terminals=$((terminals + 1))
	# shellcheck disable=SC2016
	must term new-session -d -x "$columns" -y "$lines" bash -c '
		trap : INT
		ulimit -c 0
		export TERM=tmux-256color
		modes=$(stty -g)
		(echo $BASHPID >top.pid && exec "$@")
		echo "status $?, modes $([ "$(stty -g)" = "$modes" ] && echo kept || echo changed)"
		exec sleep 1000' bash "$@"
}

screen() { term capture-pane -p; }
coloured_screen() { term capture-pane -e -p; }

# One at a time, so that Escape is not taken for the start of the next key.
press() {
	local key
	for key; do
		term send-keys -- "$key"
		[ "$key" != Escape ] || sleep 0.1
	done
}
write() { term send-keys -l -- "$1"; }

# click TEXT [BUTTON]: on the first place that shows TEXT. Press and release come at once, as from a
# touchpad or over a network.
click() {
	local line before place bytes y=0
	await "$1" || return
	while IFS= read -r line; do
		y=$((y + 1))
		before=${line%%"$1"*}
		[ "$before" = "$line" ] && continue
		printf -v place '%x %x' $((33 + ${#before})) $((32 + y))
		printf -v bytes '1b 5b 4d %x %s' $((32 + ${2:-0})) "$place"
		[ -n "${2:-}" ] || bytes+=" 1b 5b 4d 23 $place"
		# shellcheck disable=SC2086 # a word for each byte
		term send-keys -H $bytes
		return
	done < <(screen)
	fail "click on $1" "$(screen)"
}

matches() { [[ $("$1") =~ $2 ]]; }
lacks() { ! matches "$@"; }

# eventually NAME READER REGEX: what the function READER prints comes to match.
eventually() { if wait_for 30 matches "$2" "$3"; then pass "$1"; else fail "$1" "expected: /$3/" "$("$2")"; fi; }
shows() { eventually "$1" screen "$2"; }
hides() { if wait_for 30 lacks screen "$2"; then pass "$1"; else fail "$1" "unexpected: /$2/" "$(screen)"; fi; }
await() { wait_for 60 matches screen "$1" || fail "waiting for /$1/" "$(screen)"; }

# The last word of each row of a table, on one line.
names() { screen | sed -n '/function/,$p' | awk '$1 ~ /^[~?>]?[0-9.]+%$/ { printf "%s ", $NF }'; }

# The line under the cursor, known by its background.
selected() { coloured_screen | grep -a '48;5;117m' | sed 's/\x1b\[[0-9;]*m//g'; }

# refreshes N: waits for so many, by the clock in the header.
clock() { screen | awk 'NR == 1 { print $NF }'; }
refreshes() {
	local i
	for ((i = 0; i < $1; i++)); do
		must wait_for 30 lacks clock "^$(clock)\$"
	done
}
