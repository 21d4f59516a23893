#!/bin/bash
# SPDX-License-Identifier: MIT
# A child that is forked in a signal handler may return into the probe that the signal interrupted.
# shellcheck source=tests/record/common.sh
. "$(dirname "$0")/common.sh"
ulimit -c 0

# survives NAME HOW [OPTION...]
survives() {
	record "${@:3}" -- ./program "$2"
	is "$1: no child crashes" "$(head -n 1 out)" "0 crashed"
	is "$1: the children's calls are counted" "$(figure p childs_leaf .calls)" 1500
	# A child may make one more before it sees that it is one.
	between "$1: and so are the parent's" "$(figure p leaf .calls)" "$(tail -n 1 out)" "$(tail -n 1 out) + 150"
}

for way in "${MAIN_WAYS[@]}"; do
	build "$way" handler_forks.c
	survives "$way" fork
	survives "$way exact" fork --mode exact
	survives "$way _Fork" _Fork
done
build gcc-hooks handler_forks.c
survives "two forks in one handler" twice
survives "timer signals" fork --source clock
survives "several events" fork -e ticks,faults --mode exact

must gcc -O2 -D_GNU_SOURCE -DMACROS -o program "$HERE/programs/handler_forks.c" "${WITH_PERCALL[@]}"
survives macros fork
is "macros that nobody watches" "$(./program fork | head -n 1)" "0 crashed"
