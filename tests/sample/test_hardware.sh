#!/bin/bash
# SPDX-License-Identifier: MIT
# Samples on a hardware event, in a guest whose emulated PMU counts instructions exactly.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/sample/stacks.sh
. "$HERE/stacks.sh"

if [ "$(uname -m)" != x86_64 ]; then
	skip "samples on instructions" "the guest needs percall built for x86-64"
	exit 0
fi

build counted
cat >guest.sh <<EOF
#!/bin/sh
$PERCALL run -q --mode sample -e instructions -o /p -- $PWD/counted && $PERCALL report --format json /p
EOF
chmod +x guest.sh
must "$ROOT/tests/vm/run" --file "$PERCALL" --file "$BUILD/libpercall.so.0" \
	--file "$BUILD/libpercall-preload.so" --file "$PWD/counted" ./guest.sh >report.json

instructions() { jq ".functions[] | select(.name == \"$1\") | .total.instructions" report.json; }
is "the profile names the event" "$(jq -r .sample_event report.json)" instructions
near "a loop of 300 million instructions" "$(instructions three)" 300e6 10
near "and one of 100 million" "$(instructions one)" 100e6 10
