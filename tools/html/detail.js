// SPDX-License-Identifier: MIT
// One function: its histogram, its slowest calls, its callers and its callees.
const CHART = { width: 520, height: 170, left: 40, top: 16, bottom: 20, bars: 96 };
const CAUSES = ["preemption", "page fault", "interrupt"];
const EDGES_SHOWN = 50;

const shape = (tag, attributes, ...children) =>
	fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const link = id => element("a", { href: "#" + id, title: functions[id].name }, shortName(functions[id]));

// A logarithmic axis over @bins: the place of a value, from 0 to 1, and the value at a place.
function axisOver(bins, step) {
	const least = Math.max(bins[0] - step / 2, step / 8, 1);
	const most = Math.max(bins.at(-3) + bins.at(-2) + step / 2, least);
	const widening = Math.max(Math.sqrt(8 * least / most), 1.1);
	const low = least / widening, span = Math.log(most * widening / low);

	return {
		place: value => Math.min(Math.log(Math.max(value, low) / low) / span, 0.99999),
		value: place => low * Math.exp(place * span),
	};
}

// Each bin is spread over the bars that its readings may stand for.
function barsOf(bins, axis, step) {
	const bars = Array(CHART.bars).fill(0);

	for (const [low, width, calls] of records(bins, 3)) {
		const from = axis.place(low - step / 2) * CHART.bars;
		const to = axis.place(low + width - 1 + step / 2) * CHART.bars;

		for (let bar = Math.floor(from); bar <= to; bar++)
			bars[bar] += to > from ? calls * (Math.min(bar + 1, to) - Math.max(bar, from)) / (to - from) : calls;
	}
	return bars;
}

function roundValues(axis) {
	const unit = showsTime() ? profile.tickHz / 1e9 : 1;
	const [low, high] = [axis.value(0) / unit, axis.value(1) / unit];
	const values = [];

	for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++)
		for (const digit of high / low > 1000 ? [1] : [1, 2, 5])
			values.push(digit * 10 ** power);
	return values.filter(value => value >= low && value <= high).map(value => value * unit);
}

function histogram(entry) {
	const { width, height, left, top, bottom } = CHART, floor = height - bottom;
	const step = Math.max(profile.tickStep, 1), axis = axisOver(entry.bins, step);
	const bars = barsOf(entry.bins, axis, step), disturbed = barsOf(entry.disturbed, axis, step);
	const peak = Math.max(...bars), span = width - left - 16;
	const x = value => left + axis.place(value) * span;
	const y = calls => floor - (floor - top) * Math.log1p(calls) / Math.log1p(peak);
	const chart = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img" });
	const round = text => text.replace(/\.0+(?=\D|$)/, "");

	for (let calls = 1; calls <= peak; calls *= peak > 1e6 ? 100 : 10)
		chart.append(shape("line", { class: "grid", x1: left, x2: left + span, y1: y(calls), y2: y(calls) }),
			shape("text", { x: left - 4, y: y(calls) + 4, "text-anchor": "end" }, round(scaled(calls, ["", "k", "M", "G"]))));
	for (const value of roundValues(axis))
		chart.append(shape("line", { class: "grid", x1: x(value), x2: x(value), y1: top, y2: floor + 3 }),
			shape("text", { x: x(value), y: height - 4, "text-anchor": "middle" }, round(asTicks(value))));
	bars.forEach((calls, bar) => {
		const [from, to] = [axis.value(bar / CHART.bars), axis.value((bar + 1) / CHART.bars)];
		const tall = Math.max(floor - y(calls), 1), box = { x: x(from), width: span / CHART.bars - 0.6 };
		const part = tall * Math.min(disturbed[bar] / calls, 1);

		if (calls)
			chart.append(shape("g", {},
				shape("title", {}, `${asTicks(from)} to ${asTicks(to)}: about ${asCount(Math.ceil(calls))} calls`),
				shape("rect", { ...box, class: "calls", y: floor - tall, height: tall }),
				shape("rect", { ...box, class: "disturbed", y: floor - part, height: part })));
	});
	for (const [name, anchor] of [["p50", "end"], ["p99", "start"]]) {
		const at = x(entry.values[columnIndex(name)]);

		if (at)
			chart.append(shape("line", { class: "mark", x1: at, x2: at, y1: top - 2, y2: floor }),
				shape("text", { x: at, y: top - 6, "text-anchor": anchor }, name));
	}
	return chart;
}

// The last cell of each row is a name, or a path.
function smallTable(title, headings, rows) {
	const line = (tag, cells) => element("tr", {}, ...cells.map((cell, index) =>
		element(tag, index + 1 < cells.length ? {} : { class: "text name" }, cell)));

	return !rows.length ? [] : [element("h3", {}, title),
		element("table", {}, line("th", headings), ...rows.map(cells => line("td", cells)))];
}

function slowCalls(entry) {
	return smallTable("Slowest calls", [showsTime() ? "time" : "ticks", "off-cpu", "at", "disturbed by", "called from"],
		(entry.slowest ?? []).map(([ticks, offCpu, when, causes, tid, ...path]) => [
			asTicks(ticks), asTime(offCpu), asTime(when),
			CAUSES.filter((_, cause) => causes & 1 << cause).join(", ") || (profile.knowsCauses ? "none seen" : "-"),
			element("span", { title: `thread ${tid}: ` + path.map(id => functions[id].name).join(" < ") },
				...path.slice(0, 12).flatMap(id => [" < ", link(id)]).slice(1)),
		]));
}

// Each edge is the function at its other end, its calls and their ticks.
function edgeTable(title, edges, callee) {
	const rest = edges.length > EDGES_SHOWN ? ` (the largest ${EDGES_SHOWN} of ${edges.length})` : "";

	return smallTable(title + rest, ["calls", "total%", "total", "mean", "function"],
		edges.sort((a, b) => b[2] - a[2]).slice(0, EDGES_SHOWN).map(([id, calls, ticks]) => [
			asCount(calls),
			...[asShare(ticks), asTicks(ticks), asTicks(calls && ticks !== null ? ticks / calls : null)]
				.map(text => marked(callee ?? functions[id], text)),
			link(id),
		]));
}

function callersOf(entry) {
	const edges = [];

	for (const { id, callees = [] } of functions)
		for (let at = 0; at < callees.length; at += 3)
			if (callees[at] == entry.id)
				edges.push([id, callees[at + 1], callees[at + 2]]);
	return edges;
}

function drawDetail() {
	const entry = state.chosen;

	if (!entry) {
		$("detail").replaceChildren("Nothing was recorded.");
		return;
	}
	const place = [profile.modules[entry.module], entry.file && `${entry.file}:${entry.line}`];
	const legend = " both scales logarithmic" + (entry.disturbed?.length ? "; disturbed calls in orange" : "");

	$("detail").replaceChildren(
		element("h2", {}, entry.name, " ", element("small", {}, place.filter(Boolean).join(", "))),
		element("dl", {}, ...facts(cellTexts(entry).map((text, index) => [profile.columns[index].name, text]))),
		...entry.bins ? [element("h3", {}, "Cost of one call", element("small", {}, legend)), histogram(entry)] :
			[element("p", { class: "faint" }, "No single call was timed.")],
		...entry.tail ? [element("p", {}, entry.tail[0].toUpperCase() + entry.tail.slice(1) + ".")] : [],
		...slowCalls(entry),
		...edgeTable("Callers", callersOf(entry), entry),
		...edgeTable("Callees", [...records(entry.callees, 3)]));
}
