#!/bin/bash
# SPDX-License-Identifier: MIT
# The man pages and both completions know every command and option that --help does.
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/common.sh"
export LC_ALL=C.UTF-8 PATH=$BUILD:$PATH

options_in() { grep -oE '(^| )--?[a-zA-Z][a-z-]*' | tr -d ' ' | sort -u; }
help_options() { percall "$1" --help | sed -nE 's/^  ((-., )?--[a-z-]+).*/\1/p' | options_in; }
words() { sort -u | xargs -r printf '%s '; }

# section TITLE: of percall(1).
section() { awk -v title="$1" '/^(   )?[^ ]/ { on = $0 ~ "^ *" title "$" } on' page; }

# offers SHELL LINE: what a real shell offers for the last word of LINE.
offers() { "$HERE/complete.$1" "$ROOT/packaging/completion/percall.$1" "$2" | words; }

for page in "$ROOT"/docs/man/*; do
	is "${page##*/} has no warning" "$(MANWIDTH=80 man --warnings -l "$page" 2>&1 >/dev/null)" ''
done
is "percall(3) has every public function and macro" "$(
	{ nm -D --defined-only "$BUILD/libpercall.so" | sed -n 's/.* T \(.*\)@@PERCALL_[0-9].*/\1/p' |
		grep -vE '_(site_.*|read|ticker_sync)$'
	sed -n 's/^#define \(PERCALL_[A-Z]*\)(.*/\1/p' "$ROOT/lib/include/percall/scope.h"; } |
		grep -vxFf <(sed -n '/^\.SH NAME/,/^\.SH SYN/p' "$ROOT/docs/man/percall.3" | grep -oE '\w+')
)" ''

MANWIDTH=200 man -l "$ROOT/docs/man/percall.1" >page
mapfile -t commands < <(percall --help | awk '/^  [a-z]/ { print $1 }')
between "there are commands" ${#commands[@]} 11 99
for command in "${commands[@]}"; do
	{
		section "$command"
		[[ $command != @(run|attach|top|serve) ]] || section 'RECORDING OPTIONS'
		echo ' -h --help'
	} >text
	is "$command: percall(1) has every option" "$(comm -23 <(help_options "$command") <(options_in <text))" ''
	is "$command: and no other" \
		"$(comm -13 <(help_options "$command") <(sed -nE 's/^ {7}((-., )?--[a-z-]+).*/\1/p' text | options_in))" ''
	for shell in bash zsh; do
		is "$command: $shell offers every option" "$(offers $shell "percall $command -")" "$(help_options "$command" | words)"
	done
done

touch one.prof
for shell in bash zsh; do
	is "$shell: commands" "$(offers $shell 'percall re')" 'report '
	is "$shell: modes" "$(offers $shell 'percall run --mode ')" 'auto exact sample '
	is "$shell: after =" "$(offers $shell 'percall run --mode=ex')" 'exact '
	is "$shell: sources" "$(offers $shell 'percall doctor --source ')" 'clock module perf '
	is "$shell: formats" "$(offers $shell 'percall report -f c')" 'callgrind csv '
	is "$shell: figures" "$(offers $shell 'percall diff --by ')" 'calls max mean p50 p99 self total '
	like "$shell: events" "$(offers $shell 'percall run -e page-faults,tic')" 'ticks $'
	is "$shell: profiles" "$(offers $shell 'percall report on')" 'one.prof '
	is "$shell: the program" "$(offers $shell 'percall run -q -- sha256su')" 'sha256sum '
	is "$shell: the program, without --" "$(offers $shell 'percall run -o p sha256su')" 'sha256sum '
done
