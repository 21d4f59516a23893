// SPDX-License-Identifier: MIT
#include "tools/util/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

size_t memory_read_some(int memory, uint64_t address, void *to, size_t size)
{
	ssize_t got = pread(memory, to, size, (off_t)address);

	return got < 0 ? 0 : got;
}

bool memory_read(int memory, uint64_t address, void *to, size_t size)
{
	return memory_read_some(memory, address, to, size) == size;
}

void memory_read_string(int memory, uint64_t address, char *text, size_t size)
{
	text[memory_read_some(memory, address, text, size - 1)] = '\0';
}

bool memory_write(int memory, uint64_t address, const void *from, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = pwrite(memory, (const char *)from + done, size - done,
					 (off_t)(address + done));

		if (written <= 0) {
			errno = written ? errno : ESRCH;
			return false;
		}
		done += written;
	}
	return true;
}

void *memory_map_sealed(int fd, size_t size)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat status;
	void *shared;

	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) ||
	    (size_t)status.st_size != size)
		return NULL;
	shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return shared == MAP_FAILED ? NULL : shared;
}
