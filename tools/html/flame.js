// SPDX-License-Identifier: MIT
// The flame graph, with callers on top. Only boxes of a pixel or more are made.
const FLAME_ROW = 19, LETTER_PIXELS = 6;
const FLAME_HINT = "Click a box to zoom in, and one above it to zoom out.";
const flame = { root: null, zoomed: null, nodes: [] };

const nodeName = node => node.entry ? node.entry.name : "all";

function startFlame() {
	const nodes = flame.nodes;

	nodes.push({ total: profile.total, calls: null, depth: 0, children: [] });
	for (const [above, id, calls, total] of records(profile.paths, 4)) {
		const parent = nodes[above];

		nodes.push({ parent, entry: functions[id], calls, total, depth: parent.depth + 1, children: [] });
		parent.children.push(nodes.at(-1));
	}
	flame.root = flame.zoomed = nodes[0];
	$("unzoom").onclick = () => zoomTo(flame.root);
	$("flame").onclick = event => event.target.node && zoomTo(event.target.node);
	$("flame").onmouseover = $("flame").onmouseleave = event => describeNode(event.target.node);
	describeNode(null);
}

function describeNode(node) {
	const calls = node?.calls ? `, ${asCount(node.calls)} calls of ${asTicks(node.total / node.calls)}` : "";

	$("pointed").textContent = !node ? FLAME_HINT :
		`${marked(node.entry, asShare(node.total))}, ${marked(node.entry, asTicks(node.total))}${calls}: ${nodeName(node)}`;
}

function zoomTo(node) {
	flame.zoomed = node;
	if (node.entry)
		choose(node.entry);
	else
		drawFlame();
	$("flame").scrollTop = (node.depth - 3) * FLAME_ROW;
}

// Opens where the graph begins to branch.
function scrollPastTrunk() {
	const trunk = flame.nodes.filter(node => node.total >= 0.9 * profile.total);

	$("flame").scrollTop = (trunk.at(-1).depth - 2) * FLAME_ROW;
}

function shade(name) {
	let hash = 0;
	for (let i = 0; i < name.length; i++)
		hash = Math.imul(hash ^ name.charCodeAt(i), 16777619) >>> 0;
	return `hsl(${14 + hash % 36} 92% ${62 + (hash >>> 8) % 12}%)`;
}

// The longest form of the name that fits, down to the function's own.
function boxLabel(node, pixels) {
	if (!node.entry)
		return nodeName(node);
	const forms = [node.entry.name, shortName(node.entry), shortName(node.entry).replace(/^([\w.]+(<>)?::)+/, "")];

	return forms.find(form => form.length * LETTER_PIXELS <= pixels) ?? forms.at(-1);
}

function flameBox(node, x, width, pixels) {
	const box = element("div", {}, width * pixels > 24 ? boxLabel(node, width * pixels) : "");

	box.node = node;
	box.style.cssText = `top:${node.depth * FLAME_ROW}px;left:${100 * x}%;width:${100 * width}%`;
	if (node.entry && matches(node.entry))
		box.className = "match";
	else if (!node.entry || node.depth < flame.zoomed.depth)
		box.className = "caller";
	else
		box.style.background = shade(node.entry.name);
	box.classList.toggle("chosen", node.entry === state.chosen);
	return box;
}

// The ticks under a match, counted once where matches nest.
function matchedTicks() {
	let ticks = 0;

	for (const node of flame.nodes) {
		node.matched = node.entry && (node.parent.matched || matches(node.entry));
		if (node.matched && !node.parent.matched)
			ticks += node.total;
	}
	return ticks;
}

function drawFlame() {
	const pixels = $("flame").clientWidth, boxes = document.createDocumentFragment();
	const pending = [[flame.zoomed, 0]];
	let deepest = 0;

	for (let node = flame.zoomed.parent; node; node = node.parent)
		boxes.append(flameBox(node, 0, 1, pixels));
	while (pending.length) {
		let [node, x] = pending.pop();

		boxes.append(flameBox(node, x, node.total / flame.zoomed.total || 1, pixels));
		deepest = Math.max(deepest, node.depth);
		for (const child of node.children.sort((a, b) => b.total - a.total)) {
			const width = child.total / flame.zoomed.total;

			if (width * pixels < 1)
				break;
			pending.push([child, x]);
			x += width;
		}
	}
	$("flame").style.height = (deepest + 1) * FLAME_ROW + "px";
	$("flame").replaceChildren(boxes);
	$("unzoom").hidden = flame.zoomed == flame.root;
	$("matched").textContent = state.words.length ? `matches take ${asShare(matchedTicks())}` : "";
}
