// SPDX-License-Identifier: MIT
#include "tools/util/memory.h"
#include "tools/util/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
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

/* Returns how many bytes were written, and sets errno if that is not all. */
static size_t write_some(int memory, uint64_t address, const char *from, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t written = pwrite(memory, from + done, size - done, (off_t)(address + done));

		if (written <= 0) {
			errno = written ? errno : ESRCH;
			break;
		}
		done += written;
	}
	return done;
}

/* ptrace answers only for a thread that its caller has stopped. */
static bool is_stopped_by_us(pid_t tid)
{
	unsigned long message;

	return !ptrace(PTRACE_GETEVENTMSG, tid, 0, &message);
}

/* A thread that we have stopped in the process whose file @memory is; or 0. */
static pid_t find_stopped_thread(int memory)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", memory);
	g_autofree char *path = g_file_read_link(link, NULL);
	pid_t pid = path ? strtol(path + strlen("/proc/"), NULL, 10) : 0;
	g_autoptr(GArray) tids = NULL;

	if (is_stopped_by_us(pid))
		return pid;
	tids = proc_threads(pid);
	for (unsigned int i = 0; i < tids->len; i++)
		if (is_stopped_by_us(g_array_index(tids, pid_t, i)))
			return g_array_index(tids, pid_t, i);
	return 0;
}

/* Each word costs a system call, so those that are right already are passed over. */
static bool poke(pid_t tid, int memory, uint64_t address, const char *from, size_t size)
{
	uint64_t start = address & -sizeof(long);
	size_t count = (address + size - start + sizeof(long) - 1) / sizeof(long);
	g_autofree long *old = g_new(long, count), *new = NULL;

	if (!memory_read(memory, start, old, count * sizeof(long))) {
		errno = EIO;
		return false;
	}
	new = g_memdup2(old, count * sizeof(long));
	memcpy((char *)new + (address - start), from, size);
	for (size_t i = 0; i < count; i++)
		if (new[i] != old[i] &&
		    ptrace(PTRACE_POKEDATA, tid, start + i * sizeof(long), new[i]))
			return false;
	return true;
}

/*
 * With proc_mem.force_override=ptrace, the kernel forces a write through the file of the very
 * thread that is traced. With "never", only ptrace itself can.
 */
static bool write_as_tracer(pid_t tid, uint64_t address, const char *from, size_t size)
{
	int memory = proc_open(tid, "mem", O_RDWR);
	size_t done;
	bool all;

	if (memory < 0)
		return false;
	done = write_some(memory, address, from, size);
	all = done == size || poke(tid, memory, address + done, from + done, size - done);
	close(memory);
	return all;
}

bool memory_write(int memory, uint64_t address, const void *from, size_t size)
{
	size_t done = write_some(memory, address, from, size);
	pid_t tid;

	if (done == size || errno != EIO)
		return done == size;
	tid = find_stopped_thread(memory);
	errno = EIO;
	return tid && write_as_tracer(tid, address + done, (const char *)from + done, size - done);
}

/* The kernel does not publish the setting, so this tries it on a constant of our own. */
bool memory_needs_tracer(void)
{
	static const char constant = 1;
	static int answer = -1;

	if (answer < 0) {
		int memory = open("/proc/self/mem", O_RDWR | O_CLOEXEC);

		answer = !write_some(memory, (uintptr_t)&constant, &(char){ 1 }, 1);
		if (memory >= 0)
			close(memory);
	}
	return answer;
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
