// SPDX-License-Identifier: MIT
// Runs in a page around the report, uses it as a reader would, and writes down what it sees.
"use strict";

onload = async () => {
	const page = frames[0], seen = {};
	const all = selector => [...page.document.querySelectorAll(selector)];
	const texts = selector => all(selector).map(node => node.textContent);
	const named = (selector, text) => all(selector).find(node => node.textContent == text);
	const names = () => texts("#functions td.name");
	const boxes = () => all("#flame div").map(box =>
		`${box.textContent}:${Math.round(100 * box.offsetWidth / box.parentNode.clientWidth)}`).sort();
	const settle = () => new Promise(done => page.addEventListener("hashchange", () => setTimeout(done), { once: true }));
	const search = text => {
		all("#search")[0].value = text;
		all("#search")[0].dispatchEvent(new Event("input"));
	};

	try {
		seen.title = page.document.title;
		seen.elements = all("img, b").length + all("script").length;
		seen.fetched = page.performance.getEntriesByType("resource").length;
		seen.names = names();
		seen.fullNames = all("#functions td.name").map(cell => cell.title);
		seen.row = texts("#functions tbody tr:first-child td");
		seen.boxes = boxes();
		seen.detail = texts("#detail")[0];
		seen.bars = texts("#detail svg title");
		if (names().includes("next_token")) {
			named("#functions th", "calls").click();
			seen.sorted = names();
			named("#functions th", "calls").click();
			seen.reversed = names();
			search(" EVAL | app ");
			seen.found = names();
			seen.matched = texts("#matched")[0];
			search("");
			named("#flame div", "eval").click();
			await settle();
			seen.zoomed = boxes();
			all("#unzoom")[0].click();
			seen.unzoomed = boxes();
			named("#detail a", "main").click();
			await settle();
			seen.followed = texts("#detail h2")[0];
			all("#ticks")[0].click();
			seen.inTicks = texts("#functions tr.chosen td");
		}
	} catch (error) {
		seen.error = error.stack;
	}
	document.body.textContent = "SEEN " + encodeURIComponent(JSON.stringify(seen));
};
