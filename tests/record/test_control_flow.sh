#!/bin/bash
# SPDX-License-Identifier: MIT
# Calls that do not simply return, through every way in.
# shellcheck source=tests/record/common.sh
. "$(dirname "$0")/common.sh"

# A pause of the whole machine can add to a time, so it is the lower bounds that are tight.
for way in "${WAYS[@]}"; do
	build "$way" longjmp.c
	same_as_plain "$way longjmp" ./program
	is "$way longjmp: paths" "$(paths p | grep -E ';(a|b|c|middle) ' | xargs)" \
		"main;a 1000 main;a;b 1000 main;c 1 main;middle 1000 main;middle;a 2000 main;middle;a;b 2000"
	between "$way longjmp: the time after it is the catcher's" "$(ms main .self.ticks)" 95 500

	build "$way" exceptions.cc -lstdc++
	same_as_plain "$way exceptions" ./program
	is "$way exceptions: thrower" "$(callers p thrower)" "Once::Once:500 f:500"
	is "$way exceptions: later calls are under main" "$(callers p after) $(callers p make) $(callers p f)" \
		"main:500 main:500 main:500"
	is "$way exceptions: each call is closed once" "$(figure p thrower .timed_calls)" 1000

	build "$way" recursion.c
	same_as_plain "$way recursion" ./program
	is "$way recursion: counts" "$(callers p deep), $(callers p after), $(callers p r), $(callers p b)" \
		"deep:100000 main:1, main:1, main:1 r:10, a:5"
	for name in r a b; do
		between "$way recursion: $name counts once" "$(ms $name .total.ticks)" 95 500
	done
	between "$way recursion: it folds" "$(paths p | grep -c '^main;')" 8 14
done

for way in "${MAIN_WAYS[@]}"; do
	build "$way" recursion.c
	(ulimit -c 0 -s 8192 && record -- ./program endless) 2>/dev/null
	is "$way stack overflow: status" $? 139
	between "$way stack overflow: leaves a profile" "$(figure p deep .calls)" 100000 600000

	build "$way" thread_exit.c
	same_as_plain "$way pthread_exit" ./program
	is "$way pthread_exit: calls are kept" "$(callers p inner) $(figure p clean .calls)" "outer:1 1"
	between "$way pthread_exit: and closed" "$(ms outer .per_call.ticks.max)" 48 450

	build "$way" fibers.c
	for switch in "" hidden; do
		name="$way fibers $switch"
		same_as_plain "$name" ./program $switch
		is "$name: counts" "$(callers p yield), $(callers p work), $(callers p idle_step)" \
			"busy_step:50 idle_step:50, busy_step:50, idle:50"
		between "$name: the busy one has its time" "$(ms busy .total.ticks)" 95 500
		between "$name: the other does not" "$(ms idle_step .per_call.ticks.p50)" 0 0.5
		between "$name: nor does the scheduler" "$(ms resume .per_call.ticks.p50)" 0 0.5
	done

	build "$way" signals.c
	for how in plain alt disarm jump alt-jump; do
		for mode in auto exact; do
			name="$way signals $how $mode"
			check "$name: runs" record --mode $mode -- ./program $how
			read -r handled leaves <out
			is "$name: handlers are counted" "$(callers p in_handler)" "handler:$handled"
			is "$name: later calls are under main" "$(callers p after)" "main:1"
			if [[ $how == *jump ]]; then
				# A jump may come between a call's probe and its own count.
				between "$name: calls" "$(figure p leaf .calls)" "$leaves" "$leaves + $handled"
			else
				is "$name: interrupted calls stay nested" "$(callers p leaf)" "branch:$leaves"
			fi
		done
	done
done
