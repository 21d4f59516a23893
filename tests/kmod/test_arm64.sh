#!/bin/bash
# SPDX-License-Identifier: MIT
# The module on arm64: one CPU for exact counts, then two of different core types.
# shellcheck source=tests/kmod/guests.sh
. "$(dirname "$0")/guests.sh"

each_kernel arm64 '' 58
each_kernel arm64 --hybrid 51
each_kernel arm64 --no-pmu 3 ticks_stop without_a_pmu
costs_nothing_idle arm64
