// SPDX-License-Identifier: MIT
// trace.js FILE: reads trace events with the engine of Chromium's DevTools, and prints
// "THREAD DEPTH NAME MICROSECONDS" for each call in the trees that it builds.
const fs = require("fs");

// The engine is written for a browser.
globalThis.DOMRect ??= class {};

async function main() {
	const engine = await import(require.resolve("@paulirish/trace_engine/models/trace/trace.js"));
	const { Meta, Samples, Renderer, NetworkRequests } = engine.Handlers.ModelHandlers;
	const processor = new engine.Processor.TraceProcessor({ Meta, Samples, NetworkRequests, Renderer });

	await processor.parse(JSON.parse(fs.readFileSync(process.argv[2], "utf8")).traceEvents, {});
	for (const { threads } of processor.data.Renderer.processes.values()) {
		for (const thread of threads.values()) {
			const show = ({ depth, entry, children }) => {
				console.log(thread.name, depth, entry.name, entry.dur);
				children.forEach(show);
			};
			thread.tree?.roots.forEach(show);
		}
	}
}
main();
