// SPDX-License-Identifier: MIT
/* templates ROUNDS: builds, prints, parses, compares and flattens a document with nlohmann::json.
 */
#include <cstdio>
#include <nlohmann/json.hpp>

using nlohmann::json;

static json make(int depth, unsigned int &seed)
{
	json node;

	seed = seed * 1103515245 + 12345;
	node["id"] = seed >> 8;
	node["name"] = "item " + std::to_string(seed % 1000);
	node["weights"] = { seed % 7 * 0.25, seed % 11 * 1.5, seed % 2 == 0 };
	for (int i = 0; depth && i < 4; i++)
		node["children"].push_back(make(depth - 1, seed));
	return node;
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): the input is its own
{
	unsigned int seed = 1;
	size_t sum = 0;

	for (long round = argc > 1 ? strtol(argv[1], nullptr, 10) : 1; round; round--) {
		json document = make(5, seed), again = json::parse(document.dump(2));

		sum += (json::from_cbor(json::to_cbor(again)) == document) + again.flatten().size();
	}
	printf("%zu\n", sum);
	return 0;
}
