// SPDX-License-Identifier: MIT
// What the parts of the page share. Names only ever enter the page as text nodes.
"use strict";

const $ = id => document.getElementById(id);
const profile = JSON.parse($("data").textContent);
const functions = profile.functions;
const state = { chosen: null, words: [], inTicks: false };

function fill(node, attributes, children) {
	for (const [name, value] of Object.entries(attributes))
		node.setAttribute(name, value);
	node.append(...children);
	return node;
}

const element = (tag, attributes, ...children) =>
	fill(document.createElement(tag), attributes, children);

function scaled(value, units) {
	let unit = 0;
	for (; value >= 999.5 && unit + 1 < units.length; unit++)
		value /= 1000;
	return value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0) + units[unit];
}

const showsTime = () => profile.tickHz && !state.inTicks;
const asTime = ns => ns === null ? "-" : ns ? scaled(ns, ["ns", "us", "ms", "s"]) : "0";
const asCount = count => count === null ? "-" :
	count < 1e5 ? String(Math.round(count)) : scaled(count, ["", "k", "M", "G", "T"]);
const asTicks = ticks => ticks !== null && showsTime() ? asTime(ticks * 1e9 / profile.tickHz) : asCount(ticks);
const asShare = ticks => ticks === null || !profile.total ? "-" : (100 * ticks / profile.total).toFixed(1) + "%";

const marked = (entry, text) => entry?.estimated && text != "-" ? "~" + text : text;

// The cuts of a flat array, @size values each.
function* records(values, size) {
	for (let at = 0; at < values.length; at += size)
		yield values.slice(at, at + size);
}

const shortName = entry => entry.short ?? entry.name;

function matches(entry) {
	entry.lowerName ??= entry.name.toLowerCase();
	return state.words.some(word => entry.lowerName.includes(word));
}

const facts = pairs => pairs.map(([name, value]) =>
	element("div", {}, element("dt", {}, name), element("dd", {}, value)));

function drawHeader() {
	document.title = "percall: " + profile.command;
	$("command").textContent = $("command").title = profile.command;
	$("facts").replaceChildren(...facts([
		[showsTime() ? "on a CPU" : "ticks", asTicks(profile.total)],
		["elapsed", asTime(profile.durationNs)],
		["calls", asCount(profile.calls)],
		["threads", String(profile.threads)],
		["overhead", profile.overhead === null ? "-" : profile.overhead.toFixed(1) + "%"],
		["mode", profile.mode],
		["source", profile.source],
		["end", profile.end],
		["host", profile.host],
		["started", profile.startMs ? new Date(profile.startMs).toLocaleString() : ""],
	].filter(([, value]) => value)));
	$("notes").replaceChildren(...profile.notes.map(note => element("li", {}, note)));
}

function drawAll() {
	drawHeader();
	drawFlame();
	drawTable();
	drawDetail();
}

// The address names the chosen function, so that Back works and a link can be shared.
function choose(entry) {
	state.chosen = entry;
	location.hash = entry.id;
	drawAll();
}

function followAddress() {
	const entry = functions[parseInt(location.hash.slice(1))];
	const chosen = entry?.cells ? entry : sortedFunctions()[0] ?? null;

	if (chosen === state.chosen && chosen)
		return;
	state.chosen = chosen;
	drawAll();
}

function search(text) {
	state.words = text.toLowerCase().split("|").map(word => word.trim()).filter(Boolean);
	drawFlame();
	drawTable();
}

function start() {
	functions.forEach((entry, id) => entry.id = id);
	startFlame();
	startTable();
	$("search").oninput = () => search($("search").value);
	$("ticks").onchange = () => {
		state.inTicks = $("ticks").checked;
		drawAll();
	};
	onkeydown = event => {
		if (event.key == "/" && event.target != $("search")) {
			event.preventDefault();
			$("search").focus();
		} else if (event.key == "Escape" && !state.words.length) {
			zoomTo(flame.root);
		}
	};
	onhashchange = followAddress;
	onresize = drawFlame;
	followAddress();
	scrollPastTrunk();
}
