# shellcheck shell=sh
# SPDX-License-Identifier: MIT
# Forks, traps a signal, and ends with a status of its own.
caught=0
trap 'caught=$((caught + 1))' USR1
while read -r n; do
	i=0 sum=0
	while [ $((i += 1)) -lt 1000 ]; do
		sum=$(((sum * 31 + i * n) % 10007))
	done
	kill -USR1 $$
	echo "$(echo $sum | tr 0-9 a-j) $caught"
done
exit 5
