#!/bin/bash
# SPDX-License-Identifier: MIT
# "auto" with hardware events on the emulated PMU, where an instruction takes three cycles.
# shellcheck source=tests/record/common.sh
. "$(dirname "$0")/common.sh"

if [ "$(uname -m)" != x86_64 ]; then
	skip 'hardware events in auto' 'the guest is x86-64'
	exit
fi

mkdir work
build gcc-hooks hot.c
cp -L "$BUILD"/{percall,libpercall.so.0,libpercall-preload.so} program work
cat >guest.sh <<'END'
#!/bin/sh
cd /work && ./percall run -q -e instructions,cycles -o p -- ./program && ./percall report --format json p
END
chmod +x guest.sh
must "$ROOT/tests/vm/run" --cpus 1 --file work:/work ./guest.sh >report

self() { jq ".functions[] | select(.name == \"$1\") | .self.$2 / .calls" report; }
is "the module is the source" "$(jq -r .source report)" module
for length in 100 400; do
	is "of_$length is timed in part" \
		"$(jq ".functions[] | select(.name == \"of_$length\") | .timed_calls < .calls / 2" report)" true
	between "of_$length has its instructions" "$(self of_$length instructions)" "$length - 2" "$length + 4"
	# The samples also find what sets up the calls of its hooks, about 12 instructions.
	between "of_$length has its cycles" "$(self of_$length cycles)" "$length * 3 * 0.8" "($length + 12) * 3 * 1.2"
done
between "cycles are sampled, so they are not just three times the instructions" \
	"$(jq '.functions[] | select(.name == "of_100") | .self_error.cycles / .self.cycles' report)" 0.01 0.2
