// SPDX-License-Identifier: MIT
// Three functions with the same code, of which only shop::sum_prices() runs, and some aliases.
volatile long sink;

[[gnu::always_inline]] static inline void spin(int n)
{
	for (int i = 0; i < n; i++)
		sink = sink + i;
}

extern "C" [[gnu::noinline]] void audit(int n)
{
	spin(n);
}

extern "C" [[gnu::noinline]] void count_stock(int n)
{
	spin(n);
}

namespace shop
{
[[gnu::noinline]] void sum_prices(int n)
{
	spin(n);
}

struct Cart {
	Cart();
};

[[gnu::noinline]] Cart::Cart()
{
	sink = 7;
}
} // namespace shop

extern "C" [[gnu::noinline]] void open_shop()
{
	sink = 9;
}
extern "C" [[gnu::alias("open_shop")]] void __shop_open();
extern "C" [[gnu::weak, gnu::alias("open_shop")]] void open_shop_v1();

int main(int argc, char **)
{
	shop::Cart cart;

	open_shop();
	for (int i = 0; i < 500; i++)
		shop::sum_prices(100000 * argc);
	if (argc > 5) {
		audit(argc);
		count_stock(argc);
	}
}
