// SPDX-License-Identifier: MIT
// speedscope.js FILE: checks it against speedscope's schema, then replays its first profile and
// prints "NAME<tab>SELF<tab>TOTAL" for each frame.
const Ajv = require("ajv");
const schema = require("speedscope/dist/release/file-format-schema.json");

const file = JSON.parse(require("fs").readFileSync(process.argv[2], "utf8"));
const valid = new Ajv({ strict: false }).compile(schema);
if (!valid(file)) throw new Error(JSON.stringify(valid.errors));

const frames = file.shared.frames.map(({ name }) => ({ name, self: 0, total: 0 }));
const stack = [];
let now = 0;
for (const { type, frame, at } of file.profiles[0].events) {
	if (at < now) throw new Error("time runs backwards");
	if (stack.length) frames[stack.at(-1)].self += at - now;
	for (const open of new Set(stack)) frames[open].total += at - now;
	now = at;
	if (type === "O") stack.push(frame);
	else if (stack.pop() !== frame) throw new Error("frames do not nest");
}
if (stack.length || now !== file.profiles[0].endValue) throw new Error("wrong end");
for (const { name, self, total } of frames) console.log([name, self, total].join("\t"));
