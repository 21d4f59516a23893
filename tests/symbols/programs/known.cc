// SPDX-License-Identifier: MIT
/* Functions with names, clones, fragments and inlined copies that the tests know. */
#include <cstdio>
#include <cstdlib>
#include <string>

namespace shop
{
template <typename Key, typename Value> struct Map {
	__attribute__((noinline)) Value get(Key key) const
	{
		return key * stock;
	}
	Value stock;
};

__attribute__((noinline)) std::string label(int number)
{
	return std::to_string(number);
}
} // namespace shop

extern "C" {

__attribute__((cold, noinline)) void complain(int number)
{
	printf("%d is too large\n", number);
}

static inline __attribute__((always_inline)) int innermost(int number)
{
	return printf("%d\n", number) + 1;
}

static inline __attribute__((always_inline)) int middle(int number)
{
	return innermost(number * 3) + 2;
}

static __attribute__((noinline)) int rarely_fails(int number)
{
	if (number > 1000) {
		complain(number);
		complain(number * 7);
		abort();
	}
	return middle(number) + 3;
}
}

int main(int argc, char **)
{
	const shop::Map<int, long> map = { argc };

	return rarely_fails(map.get(argc) + shop::label(argc).size());
}
