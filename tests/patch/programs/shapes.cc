// SPDX-License-Identifier: MIT
/* Virtual calls through thunks, landing pads, and calls into libstdc++. */
#include <cstdio>
#include <stdexcept>

#define KEEP __attribute__((noinline))

namespace shop
{
struct Named {
	virtual ~Named() = default;
	long id = 0;
};

struct Priced {
	virtual ~Priced() = default;
	virtual int price(int count) = 0;
};

struct Item : Named, Priced {
	int price(int count) override;
};

struct Guard {
	int *closed;
	KEEP ~Guard()
	{
		++*closed;
	}
};

KEEP int Item::price(int count)
{
	if (count % 10 == 0)
		throw std::runtime_error("sold out");
	return count;
}

template <typename T> KEEP T buy(Priced *item, T count, int *closed)
{
	Guard guard{ closed };

	return item->price(count);
}
} // namespace shop

int main()
{
	int closed = 0, sum = 0;

	for (int i = 0; i < 100; i++) {
		shop::Priced *volatile item = new shop::Item;

		try {
			sum += shop::buy(item, i, &closed);
		} catch (const std::exception &) {
			sum--;
		}
		delete item;
	}
	std::printf("%d %d\n", sum, closed);
}
