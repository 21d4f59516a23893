# SPDX-License-Identifier: MIT
# Switches coroutines, sorts, and catches an error.
coroutine squares apply {{} { while 1 { yield [expr {[incr i] ** 2 % 10007}] } }}
while {[gets stdin n] > 0} {
	for {set i 0} {$i < 3000} {incr i} { lappend all [squares] }
	catch {expr {$n / 0}} error
	puts "[regexp -all {11+} [lsort $all]] [expr {7 ** (900 * $n) % 1000003}] $error"
}
