// SPDX-License-Identifier: MIT
/*
 * Picks the thread and the moment to borrow it. dlopen() allocates and takes the loader's locks, so
 * the thread must not be inside the allocator or the loader. Each try stops one thread for some
 * microseconds.
 */
#include "tools/inject/moment.h"
#include "tools/inject/refusal.h"
#include "tools/inject/stub.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#include <linux/futex.h>
#include <linux/rseq.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#define SEARCH_US (5 * G_USEC_PER_SEC)
#define MIN_TRIES 300 /* on a crowded machine they take longer than that */

/* After this long, a thread that is in a leaf function of libc, such as memset(), will do. */
#define STRICT_US (G_USEC_PER_SEC / 4)

/*
 * Sleeping threads are tried first, since borrowing one delays nobody. Look no further than this.
 */
#define MAX_LOOKS 32

/*
 * Whether it is in a system call that libc makes with no lock of its own held. Allocators map,
 * protect and advise with theirs held, and fork() holds them all.
 */
static bool is_waiting(const struct user_regs_struct *registers)
{
	static const long safe[] = {
		SYS_accept,
		SYS_accept4,
		SYS_clock_nanosleep,
		SYS_connect,
		SYS_epoll_pwait,
		SYS_epoll_pwait2,
		SYS_epoll_wait,
		SYS_fdatasync,
		SYS_flock,
		SYS_fsync,
		SYS_io_getevents,
		SYS_io_uring_enter,
		SYS_mq_timedreceive,
		SYS_msgrcv,
		SYS_nanosleep,
		SYS_pause,
		SYS_poll,
		SYS_ppoll,
		SYS_pread64,
		SYS_pselect6,
		SYS_pwrite64,
		SYS_read,
		SYS_readv,
		SYS_recvfrom,
		SYS_recvmmsg,
		SYS_recvmsg,
		SYS_restart_syscall,
		SYS_rt_sigsuspend,
		SYS_rt_sigtimedwait,
		SYS_select,
		SYS_semop,
		SYS_semtimedop,
		SYS_sendfile,
		SYS_sendmsg,
		SYS_sendto,
		SYS_splice,
		SYS_wait4,
		SYS_waitid,
		SYS_write,
		SYS_writev,
	};

	/* Conditions, semaphores and joins wait this way; locks use plain FUTEX_WAIT. */
	if (registers->orig_rax == SYS_futex)
		return (registers->rsi & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
	/* An allocator's own look at /proc or /sys does not block. */
	if (registers->orig_rax == SYS_openat || registers->orig_rax == SYS_fcntl)
		return (long)registers->rax == -ERESTARTSYS;
	for (size_t i = 0; i < G_N_ELEMENTS(safe); i++)
		if ((long)registers->orig_rax == safe[i])
			return true;
	return false;
}

static bool is_loader(const struct object *object)
{
	return object && g_str_has_prefix(object->soname, "ld-linux");
}

/* Whether @pc is in code that neither allocates nor loads: the program's, or a JIT's. */
static bool code_is_safe(const struct target *target, uint64_t pc)
{
	const struct object *object = target_object_at(target, pc);
	const struct region *region = target_region(target, pc);

	if (!object)
		return region && region->executable && !*region->path;
	return !is_loader(object) && !g_str_has_prefix(object->soname, "libpercall") &&
	       !target_symbol(target, object, "malloc");
}

/* The kernel aborts a restartable sequence that is interrupted, but could not see us do it. */
static bool in_restartable_sequence(const struct target *target,
				    const struct stopped_thread *thread)
{
	struct __ptrace_rseq_configuration setup;
	struct rseq_cs section;
	uint64_t address;

	return ptrace(PTRACE_GET_RSEQ_CONFIGURATION, thread->tid, sizeof(setup), &setup) > 0 &&
	       memory_read(target->memory, setup.rseq_abi_pointer + offsetof(struct rseq, rseq_cs),
			   &address, sizeof(address)) &&
	       memory_read(target->memory, address, &section, sizeof(section)) &&
	       thread->pc - section.start_ip < section.post_commit_offset;
}

/* Whether the innermost function has no frame, and was called from safe code. */
static bool in_leaf(const struct target *target, const struct user_regs_struct *registers)
{
	uint64_t caller;

	return registers->rsp % 16 == 8 &&
	       memory_read(target->memory, registers->rsp, &caller, sizeof(caller)) &&
	       code_is_safe(target, caller);
}

static bool is_safe(const struct target *target, const struct moment *moment, bool strict)
{
	const struct user_regs_struct *registers = &moment->registers;
	const struct region *region = target_region(target, registers->rip);

	if (moment->thread.signal || !registers->fs_base || !region ||
	    is_loader(target_object_at(target, registers->rip)))
		return false;
	if ((long)registers->orig_rax >= 0)
		return is_waiting(registers) || (!strict && in_leaf(target, registers));
	if (in_restartable_sequence(target, &moment->thread))
		return false;
	return code_is_safe(target, registers->rip) || (!strict && in_leaf(target, registers));
}

/* Whether a struct loan would stay clear of the stack's guard, be that a mapping or not. */
static bool stack_has_room(const struct target *target, uint64_t sp)
{
	uint64_t lowest = sp - RED_ZONE_BYTES - sizeof(struct loan), word;
	const struct region *region = target_region(target, lowest);

	return (!region || region->readable) &&
	       memory_read(target->memory, lowest, &word, sizeof(word));
}

/* Returns 0 with the thread stopped, EAGAIN if this is not the moment, or another errno. */
static int try_thread(const struct target *target, struct moment *moment, pid_t tid, bool strict)
{
	int err = thread_stop(&moment->thread, tid);

	if (err)
		return err == ESRCH || err == ETIMEDOUT ? EAGAIN : err;
	if (thread_get_registers(tid, &moment->registers) && is_safe(target, moment, strict) &&
	    stack_has_room(target, moment->registers.rsp))
		return 0;
	thread_resume(&moment->thread);
	return EAGAIN;
}

static int try_threads(const struct target *target, struct moment *moment, bool strict)
{
	g_autoptr(GArray) tids = proc_threads(target->pid);
	unsigned int first = tids->len > MAX_LOOKS ? g_random_int_range(0, tids->len) : 0;
	int err = EAGAIN;

	for (const char *wanted = "SR"; *wanted; wanted++) {
		for (unsigned int i = 0; i < MIN(tids->len, MAX_LOOKS) && err == EAGAIN; i++) {
			pid_t tid = g_array_index(tids, pid_t, (first + i) % tids->len);
			char state = proc_state(tid);

			/*
			 * A thread that a debugger has stopped is tried for the sake of the
			 * refusal.
			 */
			if (state == *wanted || state == 't')
				err = try_thread(target, moment, tid, strict);
		}
	}
	return err;
}

bool moment_find(const struct target *target, struct moment *moment, GError **error)
{
	int64_t start_us = g_get_monotonic_time(), spent_us = 0;

	for (int tries = 0; spent_us < SEARCH_US || tries < MIN_TRIES; tries++) {
		int err;

		/* Its other threads may look fit for a moment longer. */
		if (proc_state(target->pid) == 'T')
			return fail(error,
				    "process %d is stopped; continue it with 'kill -CONT %d'",
				    target->pid, target->pid);
		err = try_threads(target, moment, spent_us < STRICT_US);

		if (!err)
			return true;
		if (err != EAGAIN || !proc_is_alive(target->pid))
			return refusal_fail(target->pid, err, error);
		if (proc_image(target->pid) != target->image)
			return fail(error, "process %d exec'd while percall was attaching",
				    target->pid);

		g_usleep(g_random_int_range(100, 1000));
		spent_us = g_get_monotonic_time() - start_us;
	}
	return fail(
		error,
		"found no safe moment to enter process %d: its threads stay in the allocator, in "
		"libc, on locks or at the end of their stacks; 'percall run' and --mode sample work",
		target->pid);
}
