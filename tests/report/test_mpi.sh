#!/bin/bash
# SPDX-License-Identifier: MIT
# A job under Open MPI: a profile for each rank, and their sum.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

# Open MPI 5 uses loopback only if there is no other interface, so the job gets a network of its own
# where that is allowed.
alone=(unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh)
"${alone[@]}" true 2>/dev/null || alone=()

# Everything stays on this machine, in shared memory and on loopback.
job() {
	"${alone[@]}" mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none \
		--mca plm_rsh_agent false --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo \
		--mca mpi_yield_when_idle 1 -n 4 "$PERCALL" run -q "$@"
}

must mpicc.openmpi -O1 -finstrument-functions -o hooked "$HERE/programs/ranks.c"
must mpicc.openmpi -O1 -o plain "$HERE/programs/ranks.c"

is "the job's output is its own" "$(job -o 'prof.%r' -- ./hooked)" "10000 calls"
for rank in 0 1 2 3; do
	is "rank $rank has its own profile" "$(query prof.$rank .rank) $(figure prof.$rank solve .calls)" "$rank $((1000 * (rank + 1)))"
done
must "$PERCALL" merge -o all prof.[0-3]
is "calls add up" "$(figure all solve '[.calls, .ranks.count] | @tsv')" $'10000\t4'
ticks=$(for rank in 0 1 2 3; do figure prof.$rank solve .total.ticks; done | jq -cs '[min, add, max]')
is "min, sum and max are those of the ranks" "$(figure all solve '[.ranks.total.min, .total.ticks, .ranks.total.max] | tojson')" "$ticks"
like "the report shows them" "$("$PERCALL" report all)" 'Per rank: min .* imbalance.*rank-min +rank-mean +rank-max +imbalance'

is "an unmodified program, with no -o" "$(job -- ./plain)" "10000 calls"
is "no rank overwrote another" "$(echo percall.out*)" "percall.out.0 percall.out.1 percall.out.2 percall.out.3"
