// SPDX-License-Identifier: MIT
/*
 * The log behind percall/jit.h. It is only appended to, so the tool reads it without a lock. When
 * it is full, the names still in force move to a new one, so memory follows the code and not the
 * churn.
 */
#include <percall/jit.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/jit/dump.h"
#include "lib/jit/requests.h"

#define FIRST_SIZE (1U << 20)
#define LIVE_MAX (1U << 30)
#define QUIET_FD 512 /* out of the way of programs that count on the low numbers */

/* @fd is never used, since the program may close it. It is there for the tool to find in /proc. */
struct log {
	char *bytes;
	size_t size, used;
	pid_t pid;
	int fd;
	ino_t inode;
};

/* A record of the old log, while it is being decided whether it moves to the new one. */
struct entry {
	const struct dump_load *load;
	bool dead;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct log current;

static void lock(void)
{
	pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
	pthread_mutex_unlock(&mutex);
}

__attribute__((constructor)) static void guard_forks(void)
{
	pthread_atfork(lock, unlock, unlock);
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void commit(struct log *log, size_t size)
{
	log->used += size;
	__atomic_store_n(&((struct dump_header *)log->bytes)->committed, log->used,
			 __ATOMIC_RELEASE);
}

static int log_open(struct log *log, size_t size)
{
	int fd = memfd_create(CODE_LOG_NAME, MFD_CLOEXEC), err;
	struct stat status;

	if (fd < 0)
		return -errno;
	*log = (struct log){ .size = size, .pid = getpid(), .bytes = MAP_FAILED };
	if (!ftruncate(fd, size) && !fstat(fd, &status))
		log->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (log->bytes == MAP_FAILED) {
		err = -errno;
		close(fd);
		return err;
	}
	log->inode = status.st_ino;
	log->fd = fcntl(fd, F_DUPFD_CLOEXEC, QUIET_FD);
	if (log->fd < 0)
		log->fd = fd;
	else
		close(fd);

	*(struct dump_header *)log->bytes = (struct dump_header){
		.magic = DUMP_MAGIC,
		.version = 1,
		.size = sizeof(struct dump_header),
		.pid = log->pid,
		.flags = DUMP_FLAG_LOG,
	};
	commit(log, sizeof(struct dump_header));
	return 0;
}

static void log_close(struct log *log)
{
	struct stat status;

	if (!log->bytes)
		return;
	/* A forked child only lets go of its parent's log. */
	if (log->pid == getpid()) {
		*(struct dump_record *)(log->bytes + log->used) = (struct dump_record){
			.kind = DUMP_CLOSE, .size = sizeof(struct dump_record), .time = now_ns()
		};
		commit(log, sizeof(struct dump_record));
	}
	if (!fstat(log->fd, &status) && status.st_ino == log->inode &&
	    (size_t)status.st_size == log->size)
		close(log->fd);
	munmap(log->bytes, log->size);
}

static int by_age(const void *a, const void *b)
{
	const struct entry *left = a, *right = b;

	return (left->load > right->load) - (left->load < right->load);
}

static int by_start_then_newest(const void *a, const void *b)
{
	const struct entry *left = a, *right = b;

	if (left->load->start != right->load->start)
		return left->load->start < right->load->start ? -1 : 1;
	return by_age(b, a);
}

/* Marks what was removed or overwritten, and returns the size of the rest. */
static size_t find_dead(struct entry *entries, size_t count)
{
	struct entry *reaching = NULL;
	size_t live = 0;

	qsort(entries, count, sizeof(*entries), by_start_then_newest);
	for (size_t first = 0, end; first < count; first = end) {
		struct entry *code = NULL;

		/*
		 * At one address, the newest load counts with what followed it, unless that removed
		 * it.
		 */
		for (end = first;
		     end < count && entries[end].load->start == entries[first].load->start; end++) {
			entries[end].dead = code;
			if (!code && entries[end].load->record.kind != DUMP_SOURCE)
				code = &entries[end];
		}
		if (!code || code->load->record.kind == DUMP_REMOVE) {
			for (size_t i = first; i < end; i++)
				entries[i].dead = true;
		} else if (reaching &&
			   code->load->start - reaching->load->start < reaching->load->size &&
			   code->load < reaching->load) {
			code->dead = true;
		} else {
			if (reaching &&
			    code->load->start - reaching->load->start < reaching->load->size)
				reaching->dead = true;
			reaching = code;
		}
	}
	for (size_t i = 0; i < count; i++)
		live += entries[i].dead ? 0 : entries[i].load->record.size;
	qsort(entries, count, sizeof(*entries), by_age);
	return live;
}

static int renew(void)
{
	struct entry *entries =
		calloc(current.used / sizeof(struct dump_load) + 1, sizeof(*entries));
	struct percall_link_message request = { .nr_fds = 1 };
	size_t count = 0, live;
	struct log next = {};
	int err;

	if (!entries)
		return -ENOMEM;
	for (size_t at = sizeof(struct dump_header); at < current.used;
	     at += entries[count++].load->record.size)
		entries[count].load = (const struct dump_load *)(current.bytes + at);
	live = find_dead(entries, count);

	err = live > LIVE_MAX ? -ENOSPC : log_open(&next, 3 * live + FIRST_SIZE);
	for (size_t i = 0; next.size && !err && i < count; i++) {
		if (entries[i].dead)
			continue;
		memcpy(next.bytes + next.used, entries[i].load, entries[i].load->record.size);
		commit(&next, entries[i].load->record.size);
	}
	free(entries);
	if (err)
		return err;

	request.fds[0] = next.fd;
	percall_link_request(PERCALL_LINK_CODE_LOG, &request, NULL);
	log_close(&current);
	current = next;
	return 0;
}

static int append(enum dump_kind kind, const void *start, size_t size, uint64_t index,
		  const char *text)
{
	size_t length = strnlen(text, PERCALL_CODE_NAME_MAX + 1);
	struct dump_load load = {
		.record = { .kind = kind, .size = sizeof(load) + (length + 8) / 8 * 8 },
		.pid = getpid(),
		.start = (uintptr_t)start,
		.size = size,
		.index = index,
	};
	int err = 0, saved_errno = errno, cancel_state;

	if (length > PERCALL_CODE_NAME_MAX)
		return -ENAMETOOLONG;
	lock();
	if (current.pid != (pid_t)load.pid ||
	    current.size - current.used < load.record.size + sizeof(struct dump_record)) {
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		err = renew();
		pthread_setcancelstate(cancel_state, NULL);
	}
	if (!err && current.bytes) {
		load.record.time = now_ns();
		memcpy(current.bytes + current.used, &load, sizeof(load));
		memcpy(current.bytes + current.used + sizeof(load), text, length);
		commit(&current, load.record.size);
	}
	unlock();
	errno = saved_errno;
	return err;
}

int percall_code_add(const void *start, size_t size, const char *name)
{
	if (!start || !size || size > UINTPTR_MAX - (uintptr_t)start || !name || !*name)
		return -EINVAL;
	return append(DUMP_LOAD, start, size, 0, name);
}

int percall_code_source(const void *start, const char *file, unsigned int line)
{
	return start && file && *file ? append(DUMP_SOURCE, start, 0, line, file) : -EINVAL;
}

int percall_code_remove(const void *start)
{
	return start ? append(DUMP_REMOVE, start, 0, 0, "") : -EINVAL;
}
