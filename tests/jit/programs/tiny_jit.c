// SPDX-License-Identifier: MIT
/*
 * tiny_jit WAY [wait]: a JIT with no frame pointers, which names its code in the given way.
 *
 * It runs outer() > first(). Then it writes second() over first(), and runs that. Last it moves
 * second() elsewhere, and runs it through a new caller, mover(). Each takes the same time.
 */
#include <percall.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "lib/jit/dump.h"
#include "lib/opagent/opagent.h"
#include "tests/sample/programs/spin.h"

#if defined(__x86_64__)
/* push %rbp; xor %ebp, %ebp; sub $32, %rsp; call *%rsi; add $32, %rsp; pop %rbp; ret */
static const uint8_t caller[] = { 0x55, 0x31, 0xed, 0x48, 0x83, 0xec, 0x20, 0xff,
				  0xd6, 0x48, 0x83, 0xc4, 0x20, 0x5d, 0xc3 };
/* 1: dec %rdi; jnz 1b; ret */
static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#else
/* stp x29, x30, [sp, -16]!; mov x29, sp; blr x1; ldp x29, x30, [sp], 16; ret */
static const uint32_t caller[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0 };
/* 1: subs x0, x0, 1; b.ne 1b; ret */
static const uint32_t loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif

static const char *way;
static FILE *file;
static void *agent;

static bool is(const char *name)
{
	return !strncmp(way, name, strlen(name));
}

static struct dump_record record(enum dump_kind kind, size_t size)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (struct dump_record){ kind, size, now.tv_sec * 1000000000ULL + now.tv_nsec };
}

static void open_names(void)
{
	const struct dump_header header = { DUMP_MAGIC, 1, sizeof(header), .pid = getpid() };
	char path[64];

	if (is("map")) {
		snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
		file = fopen(path, "w");
		if (!file)
			abort();
		if (!strstr(way, "late"))
			setlinebuf(file);
		fputs("not a line of a map\n\n", file);
	} else if (is("dump")) {
		/* It stays in stdio's buffer until the end. */
		snprintf(path, sizeof(path), "jit-%d.dump", getpid());
		file = fopen(path, "w+");
		if (!file)
			abort();
		(void)!mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0);
		fwrite(&header, sizeof(header), 1, file);
	} else if (is("opagent")) {
		agent = op_open_agent();
	}
}

static void name_code(uint8_t *at, size_t size, const char *name)
{
	const struct dump_load load = { record(DUMP_LOAD, sizeof(load) + strlen(name) + 1 + size),
					getpid(), .start = (uintptr_t)at, .size = size };

	if (is("map")) {
		fprintf(file, "%p %zx %s\r\n", at, size, name);
	} else if (is("dump")) {
		fwrite(&load, sizeof(load), 1, file);
		fwrite(name, strlen(name) + 1, 1, file);
		fwrite(at, size, 1, file);
	} else if (is("opagent")) {
		op_write_native_code(agent, name, (uintptr_t)at, at, size);
		op_write_debug_line_info(agent, at, 1,
					 &(struct debug_line_info){ (uintptr_t)at, 42, "app.toy" });
	} else if (is("api")) {
		percall_code_add(at, size, name);
		percall_code_source(at, "app.toy", 42);
	}
}

static void emit(uint8_t *at, const void *code, size_t size, const char *name)
{
	memcpy(at, code, size);
	__builtin___clear_cache((char *)at, (char *)at + size);
	if (name)
		name_code(at, size, name);
}

static void move(uint8_t *from, uint8_t *to, size_t size, const char *name)
{
	const struct dump_move move = { record(DUMP_MOVE, sizeof(move)), getpid(),
					.from = (uintptr_t)from, .start = (uintptr_t)to,
					.size = size };

	if (is("dump"))
		fwrite(&move, sizeof(move), 1, file);
	else if (is("opagent"))
		op_unload_native_code(agent, (uintptr_t)from);
	else if (is("api"))
		percall_code_remove(from);
	emit(to, from, size, is("dump") ? NULL : name);
}

/* Enough names of short-lived code to fill the library's log several times. */
static void churn(uint8_t *at)
{
	for (int i = 0; is("api") && i < 50000; i++)
		name_code(at + i % 64 * 8, 16, "short-lived");
}

static FRAME void enter(void *outer, void *inner)
{
	FOR_CPU_MS(300)
	((void (*)(long, void *))outer)(500000, inner);
}

int main(int argc, char **argv)
{
	uint8_t *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	way = argv[1];
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	open_names();
	emit(code, caller, sizeof(caller), "outer");
	emit(code + 64, loop, sizeof(loop), "first (int, a b)");
	churn(code + 1024);
	printf("%d\n", getpid());
	fflush(stdout);
	for (int rounds = argc > 2 ? 10000 : 1; rounds--;)
		enter(code, code + 64);

	emit(code + 64, loop, sizeof(loop), "second");
	enter(code, code + 64);

	wait_for_tool();
	move(code + 64, code + 128, sizeof(loop), "second");
	emit(code + 64, caller, sizeof(caller), "mover");
	enter(code + 64, code + 128);

	/* Generated code can only be looked at while its process lives. */
	wait_for_tool();
	return 0;
}
