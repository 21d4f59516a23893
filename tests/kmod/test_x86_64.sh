#!/bin/bash
# SPDX-License-Identifier: MIT
# The module on x86-64, with and without a PMU.
# shellcheck source=tests/kmod/guests.sh
. "$(dirname "$0")/guests.sh"

each_kernel x86_64 '' 64
each_kernel x86_64 --no-pmu 25
costs_nothing_idle x86_64
