/* SPDX-License-Identifier: MIT */
extern volatile long sink;

void entry(int steps);

__attribute__((always_inline)) static inline void innermost(int steps)
{
	for (int i = 0; i < steps; i++)
		sink += i;
}

__attribute__((always_inline)) static inline void middle(int steps)
{
	if (__builtin_expect(steps < 0, 0))
		innermost(-steps * 3);
	innermost(steps);
	sink--;
}
