// SPDX-License-Identifier: MIT
// Uses what linkers lay out differently: lazy binding, IFUNC, thread-local data and exceptions.
#include <cmath>
#include <future>
#include <iostream>
#include <stdexcept>
#include <string>
#include <zstd.h>

static thread_local double total;

[[gnu::target_clones("avx2", "default")]] int checksum(const std::string &bytes)
{
	int sum = 0;

	for (char byte : bytes)
		sum += byte;
	return sum;
}

static double measure(const std::string &text)
{
	std::string packed(ZSTD_compressBound(text.size()), 0), unpacked(text.size(), 0);

	packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 9));
	ZSTD_decompress(unpacked.data(), unpacked.size(), packed.data(), packed.size());
	total += std::log(checksum(unpacked)) + checksum(packed);
	if (packed.size() % 2)
		throw std::runtime_error(std::to_string(total));
	return total;
}

int main()
{
	std::string line, text;

	while (std::getline(std::cin, line)) {
		text += line;
		if (text.size() < 20000)
			continue;
		try {
			std::cout << std::async(std::launch::async, measure, text).get()
				  << std::endl;
		} catch (const std::exception &error) {
			std::cout << error.what() << std::endl;
		}
		text.clear();
	}
}
