// SPDX-License-Identifier: MIT
// Gets hot, is deoptimised, collects garbage, and catches the overflow of its stack.
function* lines() {
	const byte = new Uint8Array(2);
	if (globalThis.readline)
		for (let line; (line = readline());)
			yield line;
	else
		while (require("fs").readSync(0, byte))
			yield String.fromCharCode(byte[0]);
}

const add = (a, b) => a + b;
const forever = n => forever(n + 1) + 1;

for (const line of lines()) {
	const cells = Array.from({ length: 20000 }, (_, i) => ({ key: add(i * line * 7919, 1) % 10007 }));
	const text = cells.sort((a, b) => a.key - b.key).map(cell => add(cell.key, "")).join();
	try {
		forever(0);
	} catch {
		console.log(text.match(/(\d)\1+/g).length, String(7n ** BigInt(900 * line) % 1000003n));
	}
}
