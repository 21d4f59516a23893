# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Completion for bash. Commands, options and their values come from percall's own --help.

# _percall_offer WORD [PREFIX]: offers the lines of stdin that start with WORD.
_percall_offer() {
	local line
	while read -r line; do
		[[ $line != "$1"* ]] || COMPREPLY+=("${2:-}$line")
	done
}

# _percall_value LINE: completes the value of the option that this line of --help describes.
_percall_value() {
	local kind=${1#*=}
	kind=${kind%% *}
	case $kind in
	MODE | SOURCE | FORMAT | VIEW | FIGURE)
		_percall_offer "$cur" < <(sed -E 's/^[^=]*=[A-Z]+ +(.*: )?//; s/ \([^)]*\)//g; s/;.*//
			s/, | or /\n/g' <<<"$1")
		;;
	EVENT*)
		_percall_offer "${cur##*,}" "${cur%"${cur##*,}"}" < <("${words[0]}" list 2>/dev/null |
			awk '/^  [^ ]/ { print $1 }')
		;;
	PID*) _percall_offer "$cur" < <(cd /proc && printf '%s\n' [0-9]*) ;;
	FILE | OUT | PATH) _filedir ;;
	DIR | FOLDER) _filedir -d ;;
	esac
}

_percall() {
	local cur prev words cword split options line i
	_init_completion -s || return

	if ((cword == 1)); then
		_percall_offer "$cur" < <("${words[0]}" --help 2>/dev/null | awk '/^  [a-z]/ { print $1 }
			END { print "--help"; print "--version" }')
		return
	fi
	options=$("${words[0]}" "${words[1]}" --help 2>/dev/null | grep -E '^  -')

	# The program to run, with its own completion. Here "--mode=exact" is three words.
	for ((i = 2; i <= COMP_CWORD; i++)); do
		[[ ${words[1]} == @(run|stat|top) ]] || break
		case ${COMP_WORDS[i]} in
		--)
			((i < COMP_CWORD)) || break
			_command_offset $((i + 1))
			return
			;;
		-* | [=:]) continue ;;
		esac
		if [[ ${words[1]} != top && ${COMP_WORDS[i - 1]} != [=:] ]] &&
			! _percall_line "${COMP_WORDS[i - 1]}" >/dev/null; then
			_command_offset "$i"
			return
		fi
	done

	if line=$(_percall_line "$prev") && { [[ $prev != --trace ]] || $split; }; then
		_percall_value "$line"
	elif [[ $cur == -* ]]; then
		_percall_offer "$cur" < <(awk '{ sub(/,$/, "", $1); print $1; if ($1 !~ /^--/) print $2 }' \
			<<<"$options" | sed 's/=.*//')
	else
		_filedir
	fi
}

# _percall_line OPTION: prints its line of --help, if it takes a value.
_percall_line() {
	[[ $1 =~ ^--?[[:alpha:]][[:alnum:]-]*$ ]] && grep -E -e "^  ($1, --[a-z-]+|(-., )?$1)=" <<<"$options"
}

complete -F _percall percall
