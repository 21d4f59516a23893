// SPDX-License-Identifier: MIT
/* Endless chains of tail jumps: a threaded interpreter, and two functions that resume each other.
 */
#include "common.h"

#include <sys/resource.h>

#define ROUNDS 500000
#define RARE_EVERY 50000

typedef long handler(const unsigned char *code, long left);

static handler *const handlers[];

#define NEXT() return handlers[code[1]](code + 1, left)

static KEEP void work(void)
{
	burn(20);
}

#define OPERATION(name)                                             \
	static KEEP long name(const unsigned char *code, long left) \
	{                                                           \
		work();                                             \
		NEXT();                                             \
	}

OPERATION(add)
OPERATION(load)
OPERATION(store)
OPERATION(rare)

/* Indexes in handlers[]. The loop starts again at 0, or now and then at the rare operation. */
static const unsigned char program[] = { 3, 1, 0, 1, 2, 4 };

static KEEP long repeat(const unsigned char *code, long left)
{
	STAY();
	if (!--left)
		return 0;
	code = program + !!(left % RARE_EVERY);
	return handlers[*code](code, left);
}

static handler *const handlers[] = { add, load, store, rare, repeat };

static KEEP long interpret(void)
{
	STAY();
	return load(program + 1, ROUNDS);
}

static KEEP long consumer(long left);

static KEEP long producer(long left)
{
	work();
	return left ? consumer(left - 1) : 0;
}

static KEEP long consumer(long left)
{
	work();
	return producer(left);
}

/* A chain that ends is no loop, however often it is run. */
static KEEP void short_last(void)
{
	work();
	STAY();
}

static KEEP void short_first(void)
{
	STAY();
	short_last();
}

int main(void)
{
	struct rusage usage;

	interpret();
	producer(ROUNDS);
	for (int i = 0; i < 100; i++)
		short_first();
	getrusage(RUSAGE_SELF, &usage);
	printf("%ld\n", usage.ru_maxrss);
	return 0;
}
