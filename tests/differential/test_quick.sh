#!/bin/bash
# SPDX-License-Identifier: MIT
# A few programs of each kind give the same output and status under percall as without it.
# shellcheck source=tests/differential/compare.sh
. "$(dirname "$0")/compare.sh"

compare_all x264 djpeg openssl-rsa unzstd perl luajit sbcl file bfd gold lld mold
