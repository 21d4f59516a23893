// SPDX-License-Identifier: MIT
// Runs known functions, then makes and drops code so that addresses are used again.
'use strict';

function fib(n) {
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

function outer() {
	let sum = 0;
	for (let i = 0; i < 8; i++)
		sum += fib(32);
	return sum;
}

// The function made for round i is only ever called by the caller of the same parity.
function even(f) { return f(); }
function odd(f) { return f(); }

function churn() {
	let sum = 0;
	for (let i = 0; i < 60; i++) {
		const name = `${i % 2 ? 'odd' : 'even'}_${i}`;
		const f = new Function(`return function ${name}() {
			let s = ${i}; for (let j = 0; j < 4e6; j++) s = (s * 31 + j) | 0; return s; }`)();
		sum += i % 2 ? odd(f) : even(f);
		if (globalThis.gc)
			globalThis.gc();
	}
	return sum;
}

console.log(process.argv[2] === 'churn' ? churn() : outer(), process.env.NODE_OPTIONS);
