// SPDX-License-Identifier: MIT
/*
 * How a process comes by its segment. Under "percall run" it asks the tool, at its first probe.
 * Otherwise it makes an idle one at load, and keeps the descriptor for a viewer to find in /proc.
 */
#include "lib/record/process.h"
#include "lib/counter/space.h"
#include "lib/link/link.h"
#include "lib/record/forward.h"
#include "lib/record/memory.h"
#include "lib/sample/timer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Out of the program's way, and below what select() can take, so the table stays small. */
#define IDLE_DESCRIPTOR 1000

/* To set a later key, glibc calls the program's allocator, which the probe may be inside. */
#define KEYS_IN_PLACE 32

/* How much of the segment is mapped at first: enough for a few hundred functions. */
#define FIRST_BYTES (256U << 10)

static const uint32_t always = 1, never;

/* Probes that run before the constructor try their luck. */
const volatile uint32_t *percall_recording = &always;
struct record_process *percall_process;
bool percall_process_confined;

static struct {
	struct segment_header *header;
	int fd;
	ino_t inode;
	pid_t owner;
} idle;

static pthread_key_t exit_key;
static pthread_once_t hooks_once = PTHREAD_ONCE_INIT;
static bool have_exit_key;

void percall_process_lock(bool *lock)
{
	/* Sleeping, unlike yielding, lets a holder of lower priority run. */
	for (int tries = 0; __atomic_test_and_set(lock, __ATOMIC_ACQUIRE); tries++)
		if (tries > 100)
			syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 20000 }, NULL);
}

void percall_process_unlock(bool *lock)
{
	__atomic_clear(lock, __ATOMIC_RELEASE);
}

static void make_idle_segment(void)
{
	uint64_t files = percall_space_limit(RLIMIT_NOFILE);
	struct segment_header *header;
	struct stat status;
	int fd;

	percall_recording = &never;
	idle.header = NULL;
	/* Growing a file past the limit would raise SIGXFSZ. The viewer grows it the rest. */
	if (percall_space_limit(RLIMIT_FSIZE) < SEGMENT_HEADER_BYTES)
		return;
	fd = memfd_create(SEGMENT_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return;
	idle.fd = fcntl(fd, F_DUPFD_CLOEXEC, files > IDLE_DESCRIPTOR ? IDLE_DESCRIPTOR : files - 1);
	close(fd);
	if (idle.fd < 0)
		return;
	if (fchmod(idle.fd, 0600) || ftruncate(idle.fd, SEGMENT_HEADER_BYTES) ||
	    fcntl(idle.fd, F_ADD_SEALS, F_SEAL_SHRINK) || fstat(idle.fd, &status))
		goto err_close;
	header = mmap(NULL, SEGMENT_HEADER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, idle.fd, 0);
	if (header == MAP_FAILED)
		goto err_close;

	madvise(header, SEGMENT_HEADER_BYTES, MADV_DONTDUMP);
	header->version = SEGMENT_VERSION;
	header->magic = SEGMENT_MAGIC;
	idle.header = header;
	idle.inode = status.st_ino;
	idle.owner = getpid();
	percall_recording = &header->epoch;
	return;

err_close:
	close(idle.fd);
}

static void close_idle_descriptor(void)
{
	struct stat status;

	/* The program may have closed it, and be using the number. */
	if (!fstat(idle.fd, &status) && status.st_ino == idle.inode && !status.st_nlink)
		close(idle.fd);
}

static void start_forked_child(void)
{
	if (percall_link_present() && !percall_process_confined)
		percall_recording = &always;
	if (!idle.header || percall_process_confined)
		return;
	percall_recording = &never;
	munmap(idle.header, SEGMENT_HEADER_BYTES);
	close_idle_descriptor();
	make_idle_segment();
}

static void end_thread(void *value)
{
	struct record_thread *thread = percall_thread_current();

	/* Other destructors may run probes, so come back until the last round. */
	if (thread && ++thread->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1)
		pthread_setspecific(exit_key, value);
	else
		percall_thread_end(true);
}

static void add_hooks(void)
{
	have_exit_key = !pthread_key_create(&exit_key, end_thread);
	pthread_atfork(percall_thread_before_fork, percall_thread_after_fork, start_forked_child);
}

bool percall_process_watch_thread(void)
{
	return have_exit_key && exit_key < KEYS_IN_PLACE &&
	       !pthread_setspecific(exit_key, &exit_key);
}

static struct segment_header *header_from_tool(void)
{
	int fd = percall_link_segment();
	void *header;

	if (fd < 0)
		return NULL;
	header = mmap(NULL, SEGMENT_HEADER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (header == MAP_FAILED)
		syscall(SYS_pwrite64, fd, &(uint32_t){ SEGMENT_NO_MEMORY }, sizeof(uint32_t),
			offsetof(struct segment_header, troubles));
	syscall(SYS_close, fd);
	return header == MAP_FAILED ? NULL : header;
}

/* Maps the segment that @first is the header of, where it can grow. */
static bool map_segment(struct record_process *process, struct segment_header *first)
{
	uint32_t room = first->settings.bytes, bytes = room < FIRST_BYTES ? room : FIRST_BYTES;
	struct segment_header *header;

	if (first->magic != SEGMENT_MAGIC || first->version != SEGMENT_VERSION ||
	    room <= SEGMENT_HEADER_BYTES)
		return false;
	header = percall_space_window(first, bytes);
	if (!header)
		return false;
	header->used = SEGMENT_HEADER_BYTES;
	header->mapped = bytes;
	header->room = room;
	header->base = (uintptr_t)header;
	__atomic_store_n(&process->header, header, __ATOMIC_RELEASE);
	return true;
}

static void find_segment(struct record_process *process)
{
	bool linked = percall_link_present();
	struct segment_header *first = linked ? header_from_tool() : idle.header;

	percall_space_reset();
	/* A child of raw clone() still has its parent's idle segment. */
	if (!first || (!linked && idle.owner != getpid()) || !map_segment(process, first)) {
		process->refused = true;
		percall_recording = &never;
		if (first && (linked || idle.owner == getpid()))
			first->troubles |= SEGMENT_NO_MEMORY;
	}
	if (first && linked)
		munmap(first, SEGMENT_HEADER_BYTES);
}

void percall_process_trouble(enum segment_trouble trouble)
{
	struct segment_header *header = percall_process ? percall_process->header : NULL;

	if (header)
		__atomic_fetch_or(&header->troubles, trouble, __ATOMIC_RELAXED);
}

void percall_record_confined(void)
{
	struct segment_header *header = percall_process ? percall_process->header : NULL;
	percall_thread_end(false);
	percall_process_confined = true;
	percall_recording = &never;
	if (!header)
		return;
	header->troubles |= SEGMENT_CONFINED;
	if (header->epoch & 1)
		__atomic_fetch_add(&header->epoch, 1, __ATOMIC_RELEASE);
}

struct record_process *percall_process_open(void)
{
	struct record_process *process = __atomic_load_n(&percall_process, __ATOMIC_ACQUIRE);

	if (!percall_link_present() && !idle.header)
		return NULL;
	if (!process) {
		struct record_process *fresh = percall_memory_map_wiped(sizeof(*fresh));

		if (!fresh)
			return NULL;
		/* A thread that loses the race wastes a page. */
		if (__atomic_compare_exchange_n(&percall_process, &process, fresh, false,
						__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
			process = fresh;
	}
	pthread_once(&hooks_once, add_hooks);
	percall_process_lock(&process->lock);
	if (!process->header && !process->refused)
		find_segment(process);
	percall_process_unlock(&process->lock);
	return process->header ? process : NULL;
}

__attribute__((constructor(101))) static void start_process(void)
{
	int saved_errno = errno;

	if (!percall_forward_start()) {
		pthread_once(&hooks_once, add_hooks);
		if (!percall_link_present())
			make_idle_segment();
	}
	errno = saved_errno;
}

__attribute__((destructor(101))) static void end_process(void)
{
	if (percall_forward)
		return;
	percall_thread_end(false);
	if (percall_is_shared)
		return;

	/* A static copy may be in a plug-in that is being unloaded: nothing may call it again. */
	if (have_exit_key)
		pthread_key_delete(exit_key);
	have_exit_key = false;
	percall_sample_listen(NULL);
	if (!idle.header)
		return;
	percall_recording = &never;
	close_idle_descriptor();
	/* At exit, other threads may still be about to test the word. */
	if (mmap(idle.header, SEGMENT_HEADER_BYTES, PROT_READ,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
		idle.header = NULL;
}
