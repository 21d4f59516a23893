#!/bin/bash
# SPDX-License-Identifier: MIT
# A loaded redis-server goes through 200 attachments with no failed request.
# shellcheck source=tests/session/common.sh
. "$(dirname "$0")/../session/common.sh"
# shellcheck source=tests/session/redis.sh
. "$ROOT/tests/session/redis.sh"

if may_attach; then
	attach_cycles 200
else
	skip "attaching to redis" "needs x86-64, and root or kernel.yama.ptrace_scope=0"
fi
