# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# A redis-server on loopback, for attaching to.

# start_redis: sets "$redis" (its pid), $port and $redis_bin. Needs tests/lib/env.sh.
start_redis() {
	local root
	root=$(unpacked redis-server redis-tools libjemalloc2 liblzf1 libatomic1) || return 1
	redis_bin=$root/usr/bin port=$(free_port)
	export LD_LIBRARY_PATH
	LD_LIBRARY_PATH=$(dirname "$root"/usr/lib/*/liblzf.so.1)
	"$redis_bin/redis-server" --bind 127.0.0.1 --port "$port" --save '' --dir . >redis.log 2>&1 &
	redis=$!
	wait_for 60 grep -q 'Ready to accept' redis.log
}

ask_redis() { "$redis_bin/redis-cli" -h 127.0.0.1 -p "$port" "$@"; }

# count_up KEY: increments it until a file called "stop" appears. Every reply must be the next number.
count_up() {
	until [ -e stop ]; do
		ask_redis -r 2000 incr "$1" 2>&1
	done | awk '$0 != NR { bad++ } END { print NR, bad + 0 }' >"$1.count"
}

# attach_cycles COUNT: attaches that many times to a server under load. Needs tests/lib/tap.sh.
attach_cycles() {
	local clients=() key seen=0 cycle sent bad failures=""
	must start_redis
	for key in first second; do
		count_up $key &
		clients+=($!)
	done

	for ((cycle = 1; cycle <= $1; cycle++)); do
		rm -f p
		"$PERCALL" attach -q -p "$redis" --for 0.2 -o p 2>err || failures+="$cycle: $(cat err) "
		[ "$(query p '[.functions[] | select(.name == "incrCommand").calls] | add // 0')" = 0 ] ||
			seen=$((seen + 1))
	done
	"$PERCALL" top -b -n 2 -d 0.5 -p "$redis" >screen 2>&1
	touch stop
	wait "${clients[@]}"

	is "$1 attachments succeed" "$failures" ""
	between "they see the command's calls" $seen $((($1 + 1) / 2)) "$1"
	like "top shows the command's per-call times" "$(grep -m 1 p99 screen && grep -w incrCommand screen)" \
		"p99.*[0-9][num]s .*incrCommand"
	for key in first second; do
		read -r sent bad <$key.count
		is "the $key client's requests all succeed" "$bad $sent" "0 $(ask_redis get $key)"
	done
	ask_redis shutdown nosave
	wait "$redis"
	is "the server ends well" $? 0
}
