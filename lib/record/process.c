// SPDX-License-Identifier: MIT
/*
 * How a process comes by its segment. Under "percall run" it asks the tool, at its first probe.
 * Otherwise it takes the idle one that a viewer has switched on.
 */
#include "lib/record/process.h"
#include "lib/counter/space.h"
#include "lib/counter/sys.h"
#include "lib/link/link.h"
#include "lib/record/forward.h"
#include "lib/record/idle.h"
#include "lib/record/memory.h"
#include "lib/sample/timer.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* To set a later key, glibc calls the program's allocator, which the probe may be inside. */
#define KEYS_IN_PLACE 32

/* How much of the segment is mapped at first: enough for a few hundred functions. */
#define FIRST_BYTES (256U << 10)

static const uint32_t always = 1;

/* Probes that run before the constructor try their luck. */
const volatile uint32_t *percall_recording = &always;
struct record_process *percall_process;
bool percall_process_confined;

static bool lost_early_calls;
static pthread_key_t exit_key;
static pthread_once_t hooks_once = PTHREAD_ONCE_INIT;
static bool have_exit_key;

enum {
	UNLOCKED,
	LOCKED,
	AWAITED
};

bool percall_process_try_lock(int *lock)
{
	return __atomic_compare_exchange_n(lock, &(int){ UNLOCKED }, LOCKED, false,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

/* Waiters that polled would keep the holder off the CPU, once there were thousands of them. */
void percall_process_lock(int *lock)
{
	if (percall_process_try_lock(lock))
		return;
	while (__atomic_exchange_n(lock, AWAITED, __ATOMIC_ACQUIRE) != UNLOCKED)
		percall_syscall(SYS_futex, lock, FUTEX_WAIT_PRIVATE, AWAITED);
}

void percall_process_unlock(int *lock)
{
	if (__atomic_exchange_n(lock, UNLOCKED, __ATOMIC_RELEASE) == AWAITED)
		percall_syscall(SYS_futex, lock, FUTEX_WAKE_PRIVATE, 1);
}

struct shielded_work {
	const struct segment_header *header;
	void (*work)(void *context);
	void *context;
};

/* The test is made with signals blocked, so that no handler can fork between it and the work. */
static void work_if_own(void *context)
{
	const struct shielded_work *shielded = context;

	if (percall_process->header == shielded->header)
		shielded->work(shielded->context);
}

bool percall_shield_for(const struct segment_header *header, void (*work)(void *context),
			void *context)
{
	return percall_shield(work_if_own, &(struct shielded_work){ header, work, context });
}

static void start_forked_child(void)
{
	if (percall_process_confined)
		return;
	lost_early_calls = false;
	if (percall_link_present())
		percall_recording = &always;
	else
		percall_idle_forked();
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
	pthread_atfork(percall_record_before_fork, percall_record_after_fork,
		       percall_record_in_child);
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
	header->lost_calls += lost_early_calls;
	header->base = (uintptr_t)header;
	__atomic_store_n(&process->header, header, __ATOMIC_RELEASE);
	return true;
}

static void find_segment(struct record_process *process)
{
	bool linked = percall_link_present();
	struct segment_header *first = linked ? header_from_tool() : percall_idle_header();

	/* A child of raw clone() still has its parent's idle segment. */
	if (!linked && first->owner != getpid())
		first = NULL;
	percall_space_reset();
	if (!first || !map_segment(process, first)) {
		process->refused = true;
		percall_recording = &percall_never;
		if (first)
			first->troubles |= SEGMENT_NO_MEMORY;
	}
	if (first && linked)
		munmap(first, SEGMENT_HEADER_BYTES);
}

/* The header that a tool is reading, if any. */
static struct segment_header *watched_header(void)
{
	return percall_process && percall_process->header ? percall_process->header
							  : percall_idle_header();
}

void percall_process_trouble(enum segment_trouble trouble)
{
	struct segment_header *header = watched_header();

	if (header)
		__atomic_fetch_or(&header->troubles, trouble, __ATOMIC_RELAXED);
}

void percall_process_lose_call(void)
{
	struct segment_header *header = watched_header();

	if (header)
		__atomic_fetch_add(&header->lost_calls, 1, __ATOMIC_RELAXED);
	else
		lost_early_calls = true;
}

void percall_record_confined(void)
{
	struct segment_header *header = percall_process ? percall_process->header : NULL;

	if (percall_process_confined)
		return;
	percall_thread_end(false);
	/* A viewer may be waiting for the first probe. */
	if (header || (percall_idle_header() && *percall_recording & 1))
		percall_process_trouble(SEGMENT_CONFINED);
	percall_process_confined = true;
	percall_recording = &percall_never;
	if (!header)
		return;
	if (header->epoch & 1)
		__atomic_fetch_add(&header->epoch, 1, __ATOMIC_RELEASE);
	/* Their signals would go on coming, each with a system call to return by. */
	if (percall_sample_timers())
		percall_process_release();
}

struct record_process *percall_process_open(void)
{
	struct record_process *process = __atomic_load_n(&percall_process, __ATOMIC_ACQUIRE);

	if (!percall_link_present() && !percall_idle_header())
		return NULL;
	if (!process) {
		struct record_process *fresh = percall_memory_map_wiped(sizeof(*fresh));

		if (!fresh) {
			percall_process_lose_call();
			return NULL;
		}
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
			percall_idle_start();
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
	percall_idle_end();
}
