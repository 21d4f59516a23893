#!/bin/bash
# SPDX-License-Identifier: MIT
# Every way of starting a child ends up in one profile, with each process apart.
# shellcheck source=tests/session/common.sh
. "$(dirname "$0")/common.sh"
PATH=$SCRATCH:$PATH

# by_process FUNCTION...: for each process that made any, the calls of each function.
by_process() {
	local pid row
	for pid in $(query p '.processes[].pid'); do
		row=$("$PERCALL" report --format json --process "$pid" p | jq -r --args \
			'[$ARGS.positional[] as $name | [.functions[] | select(.name == $name).calls] | add // 0]
			| select(add > 0) | join(":")' "$@" 2>/dev/null)
		[ -z "$row" ] || echo "$row"
	done | sort | xargs
}

for way in "${WAYS[@]}"; do
	build "$way" spawn
	for how in fork clone vfork posix_spawn posix_spawnp system popen execve execvp execl execlp \
		execle fexecve execveat clearenv; do
		same_as_plain "$way, $how: as plain" ./spawn $how
		is "$way, $how: counts" "$(by_process in_parent in_child)" "0:30 120:0"
	done
	same_as_plain "$way, failing exec: as plain" ./spawn vfork-fails
	is "$way, failing exec: counts" "$(by_process in_parent in_child)" "120:0"
	same_as_plain "$way, exec: as plain" ./spawn exec
	is "$way, exec: both programs are kept" "$(by_process in_parent in_child)" "100:30"

	printf '#!/bin/sh\nenv -i ./spawn child\nexec bash -c "spawn child | cat"\n' >wrapper
	chmod +x wrapper
	same_as_plain "$way, shell wrappers: as plain" wrapper
	is "$way, shell wrappers: counts" "$(by_process in_child)" "30 30"

	build "$way" server
	mkdir -p empty
	for how in close close_range title setuid chroot namespaces network; do
		if [[ $how != close* && $how != title ]] && ! ./server $how 2>/dev/null; then
			skip "$way, $how" "needs root and namespaces"
			continue
		fi
		same_as_plain "$way, $how: as plain" ./server $how
		is "$way, $how: counts" "$(by_process set_up serve)" "0:200 10:0"
	done

	rm -f go out err
	"$PERCALL" run -q -o p -- ./server daemon >out 2>err &
	check "$way: a daemon is announced" wait_for 60 grep -qs 'left a daemon' err
	touch go
	wait $!
	is "$way: and measured until it ends" "$? $(calls p serve)" "0 200"
done

if unshare --user --net true 2>/dev/null; then
	like "a sandbox runs unharmed, and the gap is reported" \
		"$(outcome "$PERCALL" run -q -o p -- unshare --user --net ./spawn child)" \
		"^child with .*a sandbox keeps them.*status 3"
else
	skip "a sandbox" "user namespaces are not allowed"
fi

build plain confine
same_as_plain "a filter that kills for perf_event_open: as plain" ./confine perf ./spawn fork
is "a filter that kills for perf_event_open: counts" "$(by_process in_parent in_child)" "0:30 120:0"

"$PERCALL" run -q -o p -- ./spawn fork >/dev/null
# shellcheck disable=SC2016
is "a child names its parent" "$(query p '(.processes | map(.parent // 0) | max) as $parent
	| .processes[] | select(.pid == $parent).command')" "./spawn fork"

rm -f go out err p
"$PERCALL" run -q -o p -- ./server daemon >out 2>err &
must wait_for 60 grep -qs 'left a daemon' err
must wait_for 60 has_lines out 1
kill -INT $!
wait $!
is "an interrupt ends the wait for a daemon" "$? $(calls p set_up)" "0 10"
check "and leaves it running" kill -0 "$(cat out)"
touch go
check "to its own end" wait_for 60 has_ended "$(cat out)"
is "in silence" "$(grep -vc 'left a daemon' err)" 0
