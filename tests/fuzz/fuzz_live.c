// SPDX-License-Identifier: MIT
/* A process's segment. Whatever it holds, the profile read from it must save and open again. */
#include "tests/fuzz/piece.h"
#include "tools/live/internal.h"
#include "tools/profile/file.h"
#include "tools/view/view.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Room for the timeline's ring too. */
#define SEGMENT_BYTES (10 << 20)
#define NO_PROCESS INT_MAX

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
struct binary *__wrap_binary_open_in(pid_t pid, const char *path, uint64_t inode, GError **error);

/* Keeps the fuzzer out of the machine's files: every module is the fuzzer itself. */
struct binary *__wrap_binary_open_in(pid_t pid, const char *path, uint64_t inode, GError **error)
{
	static struct binary *self;

	(void)pid, (void)path, (void)inode;
	if (!self)
		self = binary_open_fd(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), "fuzzer", 0,
				      error);
	return self;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int make_segment(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	struct piece piece;
	char *base;

	if (ftruncate(fd, SEGMENT_BYTES))
		abort();
	base = mmap(NULL, SEGMENT_BYTES, PROT_WRITE, MAP_SHARED, fd, 0);
	for (size_t at = 0; at + sizeof(piece) <= size; at += sizeof(piece)) {
		memcpy(&piece, data + at, sizeof(piece));
		memcpy(base + (size_t)piece.number * PIECE_BYTES % SEGMENT_BYTES, piece.bytes,
		       PIECE_BYTES);
	}
	munmap(base, SEGMENT_BYTES);
	return fd;
}

static void check_reopens(const struct profile *profile)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *bytes = NULL;
	size_t size;
	FILE *file = open_memstream(&bytes, &size);

	profile_write(profile, file);
	fclose(file);
	file = fmemopen(bytes, size, "r");
	profile_free(profile_read(file, "the saved profile", &error));
	fclose(file);
	g_assert_no_error(error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct live *live = live_open(NO_PROCESS, make_segment(data, size), NULL, NULL);
	g_autoptr(profile_t) profile = profile_new();
	uint64_t ticks, overhead;

	unsetenv("DEBUGINFOD_URLS");
	if (!live)
		return 0;
	live_step(live);
	live_cost(live, &ticks, &overhead);
	if (size % 2)
		live_ended(live, size * 1000000);
	live_read(live, profile, profile_process(profile, NO_PROCESS, "input"));
	live_free(live);
	check_reopens(profile);
	view_free(view_new(profile, NULL));
	return 0;
}
