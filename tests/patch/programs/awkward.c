// SPDX-License-Identifier: MIT
/*
 * Calls the functions of awkward.S, and the corners of C that come closest to them. Build at -O2.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define STACK_BYTES (64 << 10)

typedef long function(long);
function loop_at_3, loop_at_0, host, intruder, table_host, table_intruder, with_data, computed;
function reads_label, runs_on, run_into, tiny, passes_flags, gives_below, maybe_jumps, ping,
	count_losses;
void lone_ret(void);
long on_stack(void *top, int (*callee)(const char *), const char *argument);

static KEEP long small(long x)
{
	return x + 1;
}

/* gcc knows which registers small() leaves alone, and keeps the arguments in them. */
KEEP long holds_registers(long a, long b, long c, long d, long e, long f);
long holds_registers(long a, long b, long c, long d, long e, long f)
{
	return small(a) * b + small(c) * d + small(e) * f + a * c * e;
}

#ifndef __clang__
static KEEP long outer(long base)
{
	KEEP long nested(long x)
	{
		return base += x;
	}

	return nested(1) + nested(2);
}
#else
#define outer small
#endif

/* Each ends in a jump to libc: with arguments on the stack, and with a long wait. */
KEEP int forwards(char *to, const char *format, long a, long b, long c, long d, long e, long f);
int forwards(char *to, const char *format, long a, long b, long c, long d, long e, long f)
{
	return sprintf(to, format, a, b, c, d, e, f);
}

static KEEP long double forwards_long(long double x)
{
	return sinl(x);
}

static KEEP int naps(int microseconds)
{
	return usleep(microseconds);
}

static KEEP int looks_up(const char *name)
{
	return access(name, F_OK);
}

int main(int argc, char **argv)
{
	function *const all[] = { loop_at_3,   loop_at_0,      host,	  intruder,
				  table_host,  table_intruder, with_data, computed,
				  runs_on,     run_into,       tiny,	  passes_flags,
				  gives_below, maybe_jumps,    outer,	  reads_label };
	char *stack = mmap(NULL, 2 * STACK_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned long sum = 0, losses = 0;
	char text[200];

	for (long i = argc; i <= 1000; i++) {
		for (size_t j = 0; j < sizeof(all) / sizeof(*all); j++)
			sum = sum * 31 + ((function *volatile const *)all)[j](i);
		lone_ret();
		sum += holds_registers(i, i + 1, i + 2, i + 3, i + 4, i + 5);
		losses += count_losses(0);
	}
	forwards(text, "%ld %ld %ld %ld %ld %ld", 1, 2, 3, 4, 5, sum);
	printf("%s %La %ld\n", text, forwards_long(argc), ping(500000));

	mprotect(stack + STACK_BYTES, STACK_BYTES, PROT_NONE);
	printf("%ld\n", on_stack(stack + STACK_BYTES, looks_up, argv[0]) & 1);
	printf("%lu registers lost\n", losses + naps(50000 * argc));
	return 0;
}
