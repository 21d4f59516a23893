// SPDX-License-Identifier: MIT
// The table of functions.
const TABLE_PAGE = 100;
const LONG_TAIL = 10, SHORT_TAIL_S = 1e-6;
const NAME = -1, MODULE = -2;
const columnIndex = name => profile.columns.findIndex(column => column.name == name);
const table = { column: Math.max(columnIndex("self%"), 0), reversed: false, rows: TABLE_PAGE, sorted: null };

function startTable() {
	$("more").onclick = () => {
		table.rows *= 4;
		drawTable();
	};
}

function sortedFunctions() {
	const { column, reversed } = table, sign = reversed ? -1 : 1;
	const text = entry => column == NAME ? entry.name : profile.modules[entry.module];
	const collator = new Intl.Collator();

	return table.sorted ??= functions.filter(entry => entry.cells).sort((a, b) => {
		if (column < 0)
			return sign * collator.compare(text(a), text(b));
		const [left, right] = [a.values[column], b.values[column]];

		return (left === null) - (right === null) || sign * (right - left);
	});
}

function cellTexts(entry) {
	return entry.cells.split(" ").map((text, index) => state.inTicks && profile.columns[index].ticks ?
		text.match(/^[~?>]?/)[0] + asCount(entry.values[index]) : text);
}

function heading(column, title, help) {
	const cell = element("th", { class: column < 0 ? "text" : "", title: help, tabindex: 0 }, title);

	if (column == table.column)
		cell.setAttribute("aria-sort", table.reversed != (column < 0) ? "ascending" : "descending");
	cell.onclick = () => {
		Object.assign(table, { column, reversed: column == table.column && !table.reversed, sorted: null });
		drawTable();
	};
	cell.onkeydown = event => event.key == "Enter" && cell.click();
	return cell;
}

function tableRow(entry) {
	const [p50, p99] = [columnIndex("p50"), columnIndex("p99")];
	const cells = cellTexts(entry).map((text, index) => profile.columns[index].name.endsWith("%") ?
		element("td", { class: "share", style: `--share:${entry.values[index] ?? 0}%` }, text) :
		element("td", {}, text));
	const row = element("tr", { class: entry == state.chosen ? "chosen" : "" },
		element("td", { class: "text name", title: entry.name }, shortName(entry)), ...cells,
		element("td", { class: "text faint module", title: profile.modules[entry.module] }, profile.modules[entry.module]));

	if (entry.values[p99] > Math.max(LONG_TAIL * entry.values[p50], SHORT_TAIL_S * profile.tickHz))
		cells[p99].className = "long-tail";
	row.onclick = () => choose(entry);
	return row;
}

function drawTable() {
	const all = sortedFunctions(), shown = state.words.length ? all.filter(matches) : all;

	$("functions").tHead.replaceChildren(element("tr", {}, heading(NAME, "function", ""),
		...profile.columns.map((column, index) => heading(index, column.name, column.help)),
		heading(MODULE, "module", "")));
	$("functions").tBodies[0].replaceChildren(...shown.slice(0, table.rows).map(tableRow));
	$("count").textContent = shown == all ? all.length : `${shown.length} of ${all.length}`;
	$("more").hidden = shown.length <= table.rows;
}
