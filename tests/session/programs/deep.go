// SPDX-License-Identifier: MIT

// Recurses until the runtime has to move the stack, and has the collector walk it.
package main

import (
	"fmt"
	"runtime"
)

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		runtime.GC()
		return 0
	}
	return descend(depth-1) + 1
}

//go:noinline
func spin() (sum int) {
	for i := 0; i < 500000000; i++ {
		sum += i % 7
	}
	return
}

func main() {
	result := make(chan int)
	go func() { result <- descend(10000) }()
	fmt.Println(<-result, spin())
}
