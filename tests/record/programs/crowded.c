// SPDX-License-Identifier: MIT
/* Takes samples at very many addresses, or in the last of very many ranges of probes. */
#include "common.h"

#include <stdint.h>

#define RANGES 3000

void percall_record_probe_range(uintptr_t start, uintptr_t end);

extern const char __start_pretend[], __stop_pretend[];

static KEEP void tiny(void)
{
	STAY();
}

#ifdef __x86_64__
#define MULTIPLY "imul %0, %0"
#define JUMP "jmp"
#else
#define MULTIPLY "mul %0, %0, %0"
#define JUMP "b"
#endif

/* Stretches of slow instructions, whose addresses differ only in their high bits. */
static KEEP void wide(void)
{
	unsigned long value = 3;

	__asm__ __volatile__(".rept 24\n" JUMP " 1f\n"
			     ".p2align 17\n"
			     "1:\n"
			     ".rept 400\n" MULTIPLY "\n"
			     ".endr\n"
			     ".endr"
			     : "+r"(value));
}

static KEEP __attribute__((no_instrument_function, section("pretend"))) void pretend_probe(void)
{
	burn(10000);
}

static KEEP void host(void)
{
	pretend_probe();
	STAY();
}

int main(int argc, char **)
{
	for (uintptr_t i = 1; argc > 1 && i < RANGES; i++)
		percall_record_probe_range(2 * i, 2 * i + 1);
	if (argc > 1)
		percall_record_probe_range((uintptr_t)__start_pretend, (uintptr_t)__stop_pretend);
	/* So many short calls have the thread take samples at its fast rate. */
	while (cpu_ms() < 2000) {
		for (int i = 0; i < 1000; i++)
			tiny();
		wide();
		host();
	}
	return 0;
}
