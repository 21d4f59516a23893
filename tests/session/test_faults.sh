#!/bin/bash
# SPDX-License-Identifier: MIT
# At the limits the program runs on, what was measured is kept, and any gap is reported.
# shellcheck source=tests/session/common.sh
. "$(dirname "$0")/common.sh"

export TMPDIR=$SCRATCH/tmp
mkdir tmp

# complete_or_noted NAME CALLS REGEX: all calls are there, or a note says what is missing.
complete_or_noted() {
	if [ "$(calls p work)" = "$2" ]; then pass "$1"; else like "$1" "$(query p '.notes[]')" "$3"; fi
}

# limited OPTIONS COMMAND...: runs it under ulimit, with stdout and its status only.
limited() (
	# shellcheck disable=SC2086
	ulimit $1 && shift
	"$@" 2>err
	echo "status $?"
)

for way in "${WAYS[@]}"; do
	build "$way" crowd
	if [ "$(./crowd threads 10000)" = "started 10000, opened 20, ended 10000" ]; then
		same_as_plain "$way, 10,000 threads: as plain" ./crowd threads 10000
		is "$way, 10,000 threads: counts" "$(calls p work)" 100000
	else
		skip "$way, 10,000 threads" "this user may not have that many"
	fi
	is "$way, 1,000 children under ulimit -n 64: as plain" \
		"$(limited '-n 64' "$PERCALL" run -q -o p -- ./crowd children 1000)" \
		"$(limited '-n 64' ./crowd children 1000)"
	is "$way, 1,000 children: counts" "$(calls p work) $(query p '.processes | length')" "10000 1001"

	# As in a burst of forks. Only root may have more descriptors in flight than open.
	build patch hoard
	copy_percall public
	user=() && rm -f p
	! is_root || user=("${AS_NOBODY[@]}")
	must "${user[@]}" ./hoard
	limited '-n 64' "${user[@]}" public/percall run -q -o p -- ./crowd children 10 >/dev/null
	is "$way, too many descriptors in flight: counts" "$(calls p work)" 100

	for limit in '-n 64' '-l 0' '-v 400000' '-d 200000' '-f 1000' '-i 0'; do
		if [[ $limit == -[vd]* && ${UNDER_ASAN:-} ]]; then
			skip "$way, ulimit $limit" "ASan needs terabytes of addresses"
			continue
		fi
		rm -f p
		is "$way, 100 threads under ulimit $limit: as plain" \
			"$(limited "$limit" "$PERCALL" run -q -o p -- ./crowd threads 100)" \
			"$(limited "$limit" ./crowd threads 100)"
		is "$way, 100 threads under ulimit $limit: counts" "$(calls p work)" 1000
	done

	# Limits that the program alone is under.
	for limit in '-n 4' '-v 12000'; do
		command=(bash -c "ulimit $limit; exec ./crowd threads 4")
		is "$way, the program under ulimit $limit: as plain" \
			"$(limited '-c 0' "$PERCALL" run -q -o p -- "${command[@]}")" \
			"$(limited '-c 0' "${command[@]}")"
		complete_or_noted "$way, the program under ulimit $limit: any gap is reported" 40 \
			"descriptors|memory"
	done
done

build hooks ends
like "too few descriptors to start" "$(limited '-n 7' "$PERCALL" run -o p -- ./ends && cat err)" \
	"status 2.percall: .*(descriptors|Too many open files)"

mkdir doomed
like "the output's folder goes away" \
	"$(outcome "$PERCALL" run -q -o doomed/p -- sh -c './ends; rm -r doomed')" \
	"the profile is in $TMPDIR/percall-.*\.out instead.status 0"
is "and the profile is kept" "$(calls tmp/percall-*.out work)" 1000
rm tmp/percall-*.out

# in_small FOLDER SCRIPT: runs it with a private file system of 64 KiB there.
in_small() {
	PERCALL=$PERCALL unshare --mount bash -c "mount -t tmpfs -o size=64k none $1 && $2" 2>&1
}
fill='{ cat /dev/zero >small/filler; } 2>/dev/null'
mkdir small
# shellcheck disable=SC2016
if in_small small true >/dev/null; then
	like "a full disk is found before the run" \
		"$(in_small small "$fill"'; "$PERCALL" run -o small/p -- touch ran; echo "status $?"; ls ran')" \
		"No space left.*status 2.*No such file"
	like "a disk that fills meanwhile" \
		"$(in_small small '"$PERCALL" run -q -o old -- true; cp old small/p
			"$PERCALL" run -q -o small/p -- sh -c "'"$fill"'; ./ends _exit"
			echo "status $?" $(ls -A small) $(cmp old small/p && echo old)')" \
		"No space left.*instead.status 7 filler p old"
	is "and the profile is kept" "$(calls tmp/percall-*.out work)" 1000
	rm tmp/percall-*.out
	is "full shared memory does not matter" \
		"$(in_small /dev/shm 'cat /dev/zero >/dev/shm/filler 2>/dev/null
			"$PERCALL" run -q -o p -- ./ends; ls /dev/shm') $(calls p work)" "filler 1000"

	mkdir killed
	is "a killed recorder leaves nothing behind" "$(in_small /dev/shm '
		{ "$PERCALL" run -q -o killed/p -- sh -c "./ends; kill -KILL \$PPID"; } 2>/dev/null
		find /dev/shm tmp killed -mindepth 1 ! -name p')" ""
else
	skip "full disks" "needs root and a mount namespace"
fi
is "no temporary file is left" "$(ls -A tmp)" ""
