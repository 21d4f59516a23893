// SPDX-License-Identifier: MIT
/*
 * Records a few calls under "percall run", then turns to its own segment.
 *   segment		prints it, as input for the live reader's fuzzer
 *   segment SEED MS	scribbles on it for so long
 */
#include "lib/record/segment.h"
#include "tests/fuzz/piece.h"

#include <percall.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNPROBED __attribute__((no_instrument_function))
#define MAX_WORDS 100000

static volatile int sink;

/* NOLINTNEXTLINE(misc-no-recursion): makes a folded path */
static void descend(int depth)
{
	PERCALL_FUNCTION();
	if (depth)
		descend(depth - 1);
	sink++;
}

static void *work(void *rounds)
{
	PERCALL_SCOPE("work");
	for (int i = 0; i < *(int *)rounds; i++)
		descend(2);
	PERCALL_BEGIN("left open");
	descend(1);
	return NULL;
}

static UNPROBED struct segment_header *find_segment(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	void *start = NULL;
	char line[512];

	if (!maps)
		_exit(3);
	while (!start && fgets(line, sizeof(line), maps))
		if (strstr(line, "/memfd:" SEGMENT_NAME ":"))
			start = (void *)strtoul(line, NULL, 16);
	fclose(maps);
	if (!start)
		_exit(3);
	return start;
}

static UNPROBED void print(const struct segment_header *header)
{
	static const uint8_t zeros[PIECE_BYTES];

	for (struct piece piece = {}; piece.number < header->used / PIECE_BYTES; piece.number++) {
		memcpy(piece.bytes, (char *)header + (size_t)piece.number * PIECE_BYTES,
		       PIECE_BYTES);
		if (memcmp(piece.bytes, zeros, PIECE_BYTES) != 0)
			fwrite(&piece, sizeof(piece), 1, stdout);
	}
}

/* Aims at the words in use, with values that are wild, nearly right, or right for another word. */
static UNPROBED void scribble(struct segment_header *header, int ms)
{
	static volatile uint32_t *words[MAX_WORDS];
	uint32_t *all = (uint32_t *)header;
	size_t count = 0;

	for (size_t i = 0; i < header->used / sizeof(*all) && count < MAX_WORDS; i++)
		if (all[i])
			words[count++] = &all[i];
	for (int i = 0; count && i < ms; i++) {
		volatile uint32_t *word = words[random() % count];
		uint32_t old = *word,
			 values[] = { mrand48(), old + 8,    old - 64,
				      0,	 UINT32_MAX, *words[random() % count] };

		/* Flickers, to catch a reader that checks a word and then reads it again. */
		for (int flips = 0; flips < 20000; flips++)
			*word = flips % 2 ? values[i % 6] : old;
		usleep(1000);
	}
}

UNPROBED int main(int argc, char **argv)
{
	int rounds = 3000;
	pthread_t thread;

	pthread_create(&thread, NULL, work, &rounds);
	pthread_join(thread, NULL);
	work(&rounds);

	/*
	 * No probe or sample may run from here on: they do trust the segment. libc would not block
	 * the timer's signal.
	 */
	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){ UINT64_MAX }, NULL, sizeof(uint64_t));
	if (argc == 3) {
		srandom(strtoul(argv[1], NULL, 10));
		srand48(random());
		scribble(find_segment(), (int)strtol(argv[2], NULL, 10));
	} else {
		print(find_segment());
	}
	fflush(stdout);
	_exit(0);
}
