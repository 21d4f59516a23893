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

# Names that break careless writers. Each has 1000 ticks more than the one before.
describe_awkward() {
	describe "$1" <<'END'
command './app "two words" \\ \033[2J\n# cmd'
note 'a note\nover two lines \033]0;title\007'
path 1 1000 main
path 1 2000 main 'Map<int,long>::get'
path 1 3000 main 'operator""_kg'
path 1 4000 main 'operator,'
path 1 5000 main '(anonymous namespace)::größe(char const*)'
path 1 6000 main '=HYPERLINK("x")'
path 1 7000 main 'evil\033[31m\n\377'
path 1 8000 main 'a;b 12'
path 1 9000 main twin
path 1 10000 main twin@/lib/other.so
END
}

# Nested sleeps of 1, 2 and 3 s, with as much again on the CPU, at 3 GHz: all past 32 bits.
describe_long() {
	describe "$1" <<'END'
hz 3e9
path 1 3e9 outer
off 1e9
path 1 6e9 outer middle
off 2e9
path 1 9e9 outer middle inner
off 3e9
END
}

# refuses NAME REGEX ARG...: percall exits with 2 and says why.
refuses() {
	local name=$1 reason=$2 said
	shift 2
	said=$("$PERCALL" "$@" 2>&1 >/dev/null)
	like "$name" "$? $said" "^2 percall: .*$reason"
}
