# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Profiles with known figures. Source it after tap.sh.

describe() { must "$BUILD/tests/report/programs/describe" "$1"; }

# 10,000,000 ticks in all: two processes, three threads, two modules, and recursion.
describe_server() {
	describe "$1" <<'END'
command './app --port 80'
overhead 1000000
event instructions
event cycles
path 1 100000,50,100 main
call 8000000 1
path 1000 3000000,9000,3000 main parse
call 5000 980
call 20000 10
call 100000 8 preempted
call 100000 2
slow 100000
path 400000 2000000,800,1600 main parse next_token
call 5 400000
path 1000 900000,10,10 main parse memcpy@/lib/libc.so.6
error 300000
path 10 1000000,20,20 main eval
off 2000000000
path 20 600000,20,20 main eval apply
path 5 400000,20,20 main eval apply eval
fold 7 0 main eval apply eval apply
thread 101 worker
path 1 500000,30,30 work
path 500 1000000,3000,1000 work parse
call 2000 500
process 200 '/opt/helper -x'
thread 200 helper
path 1 500000,50,100 main
skip tiny 'shorter than a jump'
END
}
