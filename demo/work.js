// SPDX-License-Identifier: MIT
// Takes orders as JSON, checks them, and sums them up. One in seven is bad, and throws.

var seed = 1;

function random(below) {
	seed = (seed * 48271) % 2147483647;
	return seed % below;
}

function makeOrder(id) {
	var items = [];
	for (var i = random(6); i >= 0; i--)
		items.push({ sku: "sku-" + random(500), count: 1 + random(9), cents: 50 + random(5000) });
	return JSON.stringify({
		id: id,
		email: "user" + random(300) + (random(7) ? "@" : " at ") + "example.org",
		items: items
	});
}

function check(order) {
	if (!/^[a-z0-9]+@[a-z.]+$/.test(order.email))
		throw new TypeError("order " + order.id + " has a bad address");
	return order;
}

function price(order) {
	return order.items.reduce(function (sum, item) { return sum + item.count * item.cents; }, 0);
}

function ways(cents) {
	return cents < 2 ? 1 : ways(cents - 1) + ways(cents - 2);
}

function round() {
	var totals = {}, refused = 0;

	for (var id = 0; id < 2000; id++) {
		try {
			var order = check(JSON.parse(makeOrder(id)));
			var user = order.email.split("@")[0].toUpperCase();
			totals[user] = (totals[user] || 0) + price(order) + ways(6);
		} catch (error) {
			refused++;
		}
	}
	var best = Object.keys(totals).reduce(function (a, b) { return totals[b] > totals[a] ? b : a; });
	return refused + " orders refused; " + best + " spent the most, " + totals[best];
}

var result;
for (var n = 0; n < rounds; n++)
	result = round();
print(result);
