#!/bin/sh
# SPDX-License-Identifier: MIT
# guest.sh LABEL PART...: runs in the guest, with the programs in /work. Prints TAP.
label=$1
shift
cd /work || exit 1

# verdict NAME OBSERVED EXPECTED: takes the status of the command before it.
verdict() {
	if [ $? = 0 ]; then
		echo "ok - $label: $1"
	else
		printf 'not ok - %s: %s\n#   expected: %s\n' "$label" "$1" "$3"
		echo "$2" | sed 's/^/#   /'
	fi
}
like() { echo "$2" | tr '\n' ' ' | grep -qE "$3"; verdict "$@"; }
between() {
	echo "$2" | grep -qE '^-?[0-9.]+$' && awk "BEGIN { exit !($2 >= $3 && $2 <= $4) }"
	verdict "$1" "$2" "$3 to $4"
}
as_nobody() { su nobody -c "cd /work && $*"; }

# counted EVENT OPTION...
counted() { ./percall stat -x, -o - -e "$@" | cut -d, -f1; }

library() {
	for source in module perf; do
		for program in software hardware; do
			PERCALL_SOURCE=$source ./$program "$label, $source" || echo "not ok - $label: $program ended with $?"
		done
	done
}

# The emulated x86 offers branches and never counts them, which doctor has to notice.
doctor() {
	ending='0 failed.*status 0'
	[ "$(uname -m)" = aarch64 ] || ending='FAILED +branches[^F]*stay at zero.* 1 failed.*status 1'
	for source in module perf; do
		like "doctor proves the $source source" "$(./percall doctor --source $source; echo "status $?")" \
			"$source +IN USE.*ticks,cycles,instructions.*(ok +instructions.*){3}$ending"
	done
	like 'a user outside the group is told how to join it' "$(as_nobody ./percall doctor)" \
		'usermod -aG percall.*paranoid is 3.*clock +IN USE'
	chmod 666 /dev/percall
	like 'and one inside gets the module, though perf is denied' "$(as_nobody ./hello instructions)" 'module counts'
	like 'but not the kernel' "$(as_nobody ./hello instructions:k)" 'not allowed'
	like 'list has the events that only the module counts' "$(./percall list)" 'runqueue-wait +module.*instructions +module'
}

# The loop runs three times: in the process, its thread and its child.
stat() {
	base=$(counted instructions:u ./known 1 0)
	between 'stat counts the instructions of a program and its children' \
		$(($(counted instructions:u ./known 5000001 0) - base)) 29998000 30002000
	between 'with no suffix it counts the kernel too' "$(counted instructions ./known 1 0)" $((base * 2)) 1000000000
	like 'ipc has its figure' "$(./percall stat -e ipc ./known 1000000 0 2>&1)" 'instructions +# +[01]\.[0-9]+ instructions per cycle'
	between 'interrupts are counted' "$(counted interrupts ./known 20000000 0)" 15 200
	between 'and tracepoints' "$(counted sched:sched_process_fork ./known 1 0)" 2 2
	between '-a counts the whole machine' "$(counted instructions:u -a ./known 5000000 0)" 30000000 70000000
}

# Each of these names is a counter of its own, and there are more of them than the PMU has.
turns() {
	./percall stat -x, -o turns -e "instructions:u,$(cat crowding)" ./known 100000000 0
	between 'stat scales up events that took turns' "$(head -n 1 turns | cut -d, -f1)" 570000000 630000000
	between 'and gives their coverage' "$(head -n 1 turns | cut -d, -f5)" 20 90
	./percall run -q -o p -e "instructions,$(cat crowding)" ./calls 1000
	between 'so does a profile' "$(figure of_100000 instructions)" 95000000 105000000
	between 'in which no call spans two turns' $(($(figure of_100000 instructions_max) - $(figure of_100000 instructions_min))) 0 400
	like 'and which marks its estimates' "$(./percall report p)" '~.*of_100000.*instructions.* [0-9]+%'
	last=$(sed 's/.*,//' crowding)
	like 'a function called once is counted in one turn, and not in the other' \
		"$(figure once instructions)/$(figure once "$last")" '^([0-9]+/|/[0-9]+) $'
	like "which makes its caller's total a lower bound" "$(./percall report --tree --columns name,instructions.total,"$last.total" p)" '>[0-9.]+.*main|main.*>[0-9]'
}

# figure FUNCTION COLUMN: from the profile "p".
figure() {
	./percall report --format csv p | awk -F, -v name="$1" -v column="$2" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		$at["name"] == name { print $at[column] }'
}

# Built with compiler hooks. Beside its loop, a function has two to four instructions of its own.
profile() {
	for source in module perf; do
		for mode in exact auto; do
			./percall run -q -o p --source $source --mode $mode -e instructions ./calls
			base=$(figure of_2 instructions_min)
			between "$source, $mode: the shortest function has its instructions" "$base" 2 6
			for n in 100 2000 100000; do
				between "$source, $mode: each call of a loop of $n has $((n - 2)) more" \
					$(($(figure of_$n instructions_min) - base)) $((n - 2)) $((n - 2))
			done
			between "$source, $mode: so do 200 calls together" "$(figure of_100000 instructions)" 19999200 20001600
			between "$source, $mode: a parent has its own loop and no more" "$(figure parent instructions)" 1996000 2004000
			between "$source, $mode: a call that sleeps has only its own" "$(figure sleeper instructions_min)" 20 100
		done
	done
	raw=$(cut -d, -f1 crowding)
	./percall run -q -o p -e "instructions,$raw" ./calls
	expected=$(figure of_100 instructions_min)
	between "the CPU's own number for instructions gives the same" "$(figure of_100 "${raw}_min")" "$expected" "$expected"
	like 'a program with hooks hears nothing of patching' "$(./percall report p | grep -c patched)" '^0 $'
	[ "$(uname -m)" = x86_64 ] ||
		like 'one without is told what it needs' "$(./percall run -o q ./known 1 0 2>&1)" 'Only x86-64 code can be patched'
	./percall run -q -o p -e ipc,os,interrupts,runqueue-wait,migrations ./calls
	between 'software counts are charged to functions' "$(figure sleeper voluntary_switches)" 10 10
	between 'interrupts too' "$(figure main interrupts_total)" 4 30
	between 'a group brings its column' "$(figure of_100000 ipc)" 0.33 1.01
	like 'in top too' "$(./percall top -b p)" 'IPC.* [01]\.[0-9]{2} .*of_100000'
}

# disturbed FUNCTION CAUSE: how many of its calls in the profile "p" that cause struck.
disturbed() {
	./percall report --format json p | tr -d ' \n' |
		sed -n "s/.*\"functions\":\[//; s/\"edges\".*//; s/.*\"name\":\"$1\"//p" |
		grep -o '"disturbed":{[^}]*' | sed -n "1s/.*\"$2\":\([0-9]*\).*/\1/p"
}

# 2000 calls of 100,000 instructions take 200 ms, in which the timer strikes 50 times. Where it lets
# percall itself have the CPU, the call counts as preempted.
disturbances() {
	./percall run -q -o p --mode exact -e ticks ./calls 2000
	between 'the module marks the calls that took a fault' "$(disturbed toucher fault)" 20 20
	between 'and those that an interrupt struck' "$(disturbed of_100000 interrupt)" 25 80
	taskset -c 0 sh -c 'while :; do :; done' &
	taskset -c 0 ./percall run -q -o p --mode exact -e ticks ./calls 2000
	kill $!
	between 'and those that a rival preempted' "$(disturbed of_100000 preempted)" 10 150
}

# In a guest whose clock runs ten times as fast, a read seems as slow as one that is trapped.
trapped() {
	like 'where reads are slow, doctor says so and the default is ticks alone' "$(./percall doctor)" \
		'instructions +[0-9.]+ ns +slow: a hypervisor.*default events: ticks +Self-test'
	like 'and asking for counters brings a note' "$(./percall run -o p -e ipc ./calls 1 2>&1)" 'hypervisor probably traps'
}

# The emulated counters also see the other CPU, so little else may run.
hybrid() {
	for source in module perf; do
		like "doctor counts on both types of core with the $source source" "$(./percall doctor --source $source)" \
			'hybrid.*hardware counters too.*ok +instructions +a loop.*ok +instructions +the same on each CPU'
		like "$source: reads survive migration between them" "$(PERCALL_SOURCE=$source ./wander moves)" '^0 failed'
		like "$source: and signals in mid-read" "$(PERCALL_SOURCE=$source ./wander signals)" '^0 failed'
	done
	for cpu in 0 1; do
		taskset -c $cpu ./percall run -q -o p -e instructions ./calls 20
		between "a profile counts on core type $cpu" \
			$(($(figure of_2000 instructions_min) - $(figure of_100 instructions_min))) 1900 1900
		between "stat counts on core type $cpu" "$(taskset -c $cpu ./percall stat -x, -o - -e instructions:u ./known 5000000 0 | cut -d, -f1)" \
			30000000 31000000
	done
	like 'an event of one type of core is shown as not counted on the other' \
		"$(taskset -c 1 ./percall stat -e armv8_cortex_a53/inst_retired/u ./known 1000 0 2>&1)" '<not counted>'
}

for part; do
	$part
done
