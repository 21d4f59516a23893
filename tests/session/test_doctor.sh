#!/bin/bash
# SPDX-License-Identifier: MIT
# doctor tries a real patch and a real attach, and tells why one fails.
# shellcheck source=tests/session/common.sh
. "$(dirname "$0")/common.sh"

if ! may_attach; then
	skip "doctor's trials" "need x86-64, and root or kernel.yama.ptrace_scope=0"
	exit
fi

# trials COMMAND...: what doctor says of them, and its status.
trials() { outcome "$@" doctor | sed -n '/^Probes/,$p'; }

copy_percall public
must strip public/percall
like "a stripped percall with no compiler at hand" "$(trials env PATH=/nowhere public/percall)" \
	"ok +run +1000 calls.*ok +attach +1000 calls"

# A tracer that follows forks leaves no process for percall to trace.
if [ "${UNDER_ASAN:-}" ]; then
	skip "under a debugger" "LeakSanitizer refuses to run under one"
else
	like "under a debugger" "$(trials strace -f --seccomp-bpf -e trace=sync -o /dev/null public/percall)" \
		"FAILED +attach +no call was counted.*debugger has it.*detach.*status 1\$"
fi

rm public/libpercall-preload.so
like "an installation that lacks a library" "$(trials public/percall)" \
	"FAILED +run .*cannot find libpercall-preload.so.*ok +attach.*status 1\$"
