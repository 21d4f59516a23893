// SPDX-License-Identifier: MIT
/* 1,000 functions whose 20 calls together cost less than one sample, beside a hot one. */
#include "common.h"

/* clang-format off */
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define HUNDRED(X, n) TEN(X, n##0) TEN(X, n##1) TEN(X, n##2) TEN(X, n##3) TEN(X, n##4) \
		      TEN(X, n##5) TEN(X, n##6) TEN(X, n##7) TEN(X, n##8) TEN(X, n##9)
#define ALL(X) HUNDRED(X, 0) HUNDRED(X, 1) HUNDRED(X, 2) HUNDRED(X, 3) HUNDRED(X, 4) \
	       HUNDRED(X, 5) HUNDRED(X, 6) HUNDRED(X, 7) HUNDRED(X, 8) HUNDRED(X, 9)
#define DEFINE(n) static KEEP void rare##n(void) { burn(100); }
#define CALL(n) rare##n();

ALL(DEFINE)
/* clang-format on */

static KEEP void hot(void)
{
	STAY();
}

int main(void)
{
	for (int round = 0; round < 20; round++) {
		for (int i = 0; i < 4000000; i++)
			hot();
		ALL(CALL)
	}
	return 0;
}
