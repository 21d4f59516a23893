// SPDX-License-Identifier: MIT
// A little of everything, but for sort() and Math.random(), whose work depends on addresses.
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
function Point(x, y) { this.x = x; this.y = y; }
Point.prototype.norm = function () { return Math.sqrt(this.x * this.x + this.y * this.y); };

var points = [], caught = 0;
for (var i = 0; i < 300; i++) {
	points.push(new Point(i, i % 7 + 0.5));
	try { if (i % 3) null.x; } catch (error) { caught += error.message.length; }
}
var text = JSON.stringify(points.filter(function (p) { return p.norm() > 9; }));
var worker = new Duktape.Thread(function (n) { for (;;) n = Duktape.Thread.yield(n + 1); });
print(fib(15) + " " + caught + " " + JSON.parse(text).length + " " + Duktape.Thread.resume(worker, 1));
print(text.replace(/(\d+)\.5/g, "$1").split(",").slice(0, 9).join("|").toUpperCase());
print(encodeURIComponent("\u00e9 " + new Date(1e12).toISOString()) + (1 / 3).toFixed(9));
print(Duktape.enc("base64", new Uint8Array(new Float64Array([1.5, eval("6 * 7")]).buffer)));
