// SPDX-License-Identifier: MIT

// Spends its time in a frameless leaf under two callers, one of them 10,000 calls deep.
package main

import (
	"fmt"
	"runtime"
)

//go:noinline
func leaf(n int) (sum int) {
	for i := 0; i < n; i++ {
		sum = sum*31 + i
	}
	return sum
}

//go:noinline
func shallow() int { return leaf(300000000) + 1 }

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		runtime.GC()
		return leaf(30000000)
	}
	return descend(depth-1) + 1
}

func main() {
	done := make(chan int)
	go func() { done <- descend(10000) }()
	fmt.Println(shallow(), <-done)
}
