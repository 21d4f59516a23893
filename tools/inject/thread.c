// SPDX-License-Identifier: MIT
/*
 * Stops and resumes threads so that they cannot tell. PTRACE_SEIZE sends no signal, and the kernel
 * lets a thread go when its tracer dies.
 */
#include "tools/inject/thread.h"
#include "tools/inject/refusal.h"
#include "tools/inject/timeout.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* A thread in an uninterruptible wait cannot stop, and the others must not wait long for it. */
#define STOP_TIMEOUT_US G_USEC_PER_SEC

/* Another percall holds a thread for a moment only. */
#define TRACER_TIMEOUT_US (G_USEC_PER_SEC / 4)

/* The longest that a thread waits for a tool that has been stopped. */
#define WAKE_NS 200000000

#ifdef __x86_64__
#define PC rip
#define SP rsp
#define CONTROL_BLOCK(registers) ((registers).fs_base)
#else
#define PC pc
#define SP sp
#define CONTROL_BLOCK(registers) 0
#endif

/* Threads that did not stop in time. ptrace cannot let go of one until it has. */
static GArray *stragglers;

/* The kernel does not repeat a timer whose signal is ignored. */
static void on_sigcont(int)
{
}

/* While the tool holds threads, a timer continues it should anybody stop it. */
static void count_holds(int change)
{
	static const struct itimerspec period = { { .tv_nsec = WAKE_NS }, { .tv_nsec = WAKE_NS } };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT };
	static bool armed;
	static timer_t timer;
	static int holds;

	holds += change;
	if (holds && !armed) {
		signal(SIGCONT, on_sigcont);
		armed = !timer_create(CLOCK_MONOTONIC, &event, &timer);
		if (armed)
			timer_settime(timer, 0, &period, NULL);
	} else if (!holds && armed) {
		timer_delete(timer);
		armed = false;
	}
}

static void add_straggler(pid_t tid)
{
	count_holds(1);
	stragglers = stragglers ?: g_array_new(false, false, sizeof(pid_t));
	g_array_append_val(stragglers, tid);
}

static bool transfer(int request, pid_t tid, const struct user_regs_struct *registers)
{
	struct iovec part = { (void *)registers, sizeof(*registers) };

	return !ptrace(request, tid, NT_PRSTATUS, &part) && part.iov_len == sizeof(*registers);
}

bool thread_get_registers(pid_t tid, struct user_regs_struct *registers)
{
	return transfer(PTRACE_GETREGSET, tid, registers);
}

bool thread_set_registers(pid_t tid, const struct user_regs_struct *registers)
{
	return transfer(PTRACE_SETREGSET, tid, registers);
}

bool thread_write(const struct stopped_thread *thread, uint64_t address, const void *from,
		  size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(long)) {
		long word;

		memcpy(&word, (const char *)from + at, sizeof(word));
		if (ptrace(PTRACE_POKEDATA, thread->tid, address + at, word))
			return false;
	}
	return true;
}

/*
 * A stop makes epoll_wait(), sigtimedwait() and sockets with timeouts fail with EINTR, which a
 * program that handles no signals does not expect. With this code the kernel restarts the call
 * instead, unless a handler runs.
 */
static void take_back_interruption(G_GNUC_UNUSED const struct stopped_thread *thread,
				   G_GNUC_UNUSED struct user_regs_struct *registers)
{
#ifdef __x86_64__
	if ((long)registers->rax == -EINTR && (long)registers->orig_rax >= 0 &&
	    registers->orig_rax != SYS_close) {
		registers->rax = -ERESTARTNOHAND;
		if (registers->orig_rax == SYS_epoll_wait ||
		    registers->orig_rax == SYS_epoll_pwait) {
			int left_ms = timeout_left_ms(thread, (int)registers->r10);

			if (left_ms != (int)registers->r10)
				registers->r10 = left_ms;
		}
		thread_set_registers(thread->tid, registers);
	}
#endif
}

static bool has_ended(pid_t tid)
{
	return strchr("ZX", proc_state(tid));
}

static int interrupt(pid_t tid)
{
	int64_t deadline_us = g_get_monotonic_time() + TRACER_TIMEOUT_US;

	while (ptrace(PTRACE_SEIZE, tid, 0, 0)) {
		int err = errno;

		if (err == ESRCH || has_ended(tid))
			return ESRCH;
		if (g_get_monotonic_time() > deadline_us)
			return err;
		g_usleep(1000);
	}
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	return 0;
}

/*
 * Returns 0, ESRCH or EAGAIN. The stop is only peeked at: were it collected, a signal that the
 * thread was about to take would be lost if the tool died now.
 */
static int check_stop(struct stopped_thread *thread)
{
	struct user_regs_struct registers;
	siginfo_t change = {};

	if (waitid(P_PID, thread->tid, &change, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL))
		return ESRCH;
	if (!change.si_pid)
		return EAGAIN;
	if (change.si_code != CLD_TRAPPED) {
		/* Its parent hears of it only after us; unless that is us, and wants its status. */
		if (proc_status_number(thread->tid, "PPid") != getpid() ||
		    proc_status_number(thread->tid, "Tgid") != thread->tid)
			waitpid(thread->tid, NULL, WNOHANG | __WALL);
		return ESRCH;
	}
	thread->signal = change.si_status >> 8 == PTRACE_EVENT_STOP ? 0 : change.si_status;
	if (thread_get_registers(thread->tid, &registers)) {
		thread->pc = registers.PC;
		thread->sp = registers.SP;
		thread->control_block = CONTROL_BLOCK(registers);
		take_back_interruption(thread, &registers);
	}
	return 0;
}

static int wait_for_stop(struct stopped_thread *thread, int64_t deadline_us)
{
	int err;

	for (int tries = 1; (err = check_stop(thread)) == EAGAIN; tries++) {
		/* A main thread that exits alone reports nothing until the others have. */
		bool ended = tries > 20 && has_ended(thread->tid);

		if (ended || g_get_monotonic_time() > deadline_us) {
			add_straggler(thread->tid);
			return ended ? ESRCH : ETIMEDOUT;
		}
		g_usleep(MIN(tries * 5, 1000));
	}
	return err;
}

int thread_stop(struct stopped_thread *thread, pid_t tid)
{
	int err;

	*thread = (struct stopped_thread){ .tid = tid, .sleep = timeout_look(tid) };
	inject_step();
	count_holds(1);
	err = interrupt(tid) ?: wait_for_stop(thread, g_get_monotonic_time() + STOP_TIMEOUT_US);
	if (err)
		count_holds(-1);
	return err;
}

static void release(const struct stopped_thread *thread)
{
	/* It was killed while it stood, and is ours to collect once it has exited. */
	if (ptrace(PTRACE_DETACH, thread->tid, 0, thread->signal))
		add_straggler(thread->tid);
}

void thread_resume(const struct stopped_thread *thread)
{
	release(thread);
	count_holds(-1);
}

void inject_let_go(void)
{
	siginfo_t change;

	/* Without WSTOPPED and WEXITED, only the stops of tracees are reported. */
	while (!waitid(P_ALL, 0, &change, WCONTINUED | WNOHANG | WNOWAIT | __WALL) &&
	       change.si_pid && change.si_code == CLD_TRAPPED) {
		struct stopped_thread thread = { .tid = change.si_pid };

		if (check_stop(&thread) || ptrace(PTRACE_DETACH, thread.tid, 0, thread.signal))
			return;
	}
}

void inject_step(void)
{
	for (unsigned int i = stragglers ? stragglers->len : 0; i--;) {
		struct stopped_thread thread = { .tid = g_array_index(stragglers, pid_t, i) };
		int err = check_stop(&thread);

		if (!ptrace(PTRACE_DETACH, thread.tid, 0, thread.signal) || err == ESRCH) {
			g_array_remove_index_fast(stragglers, i);
			count_holds(-1);
		}
	}
}

/* Interrupts all first, so that they stop side by side. Returns 0 or an errno. */
static int stop_new_threads(const GArray *tids, GHashTable *seen, GArray *stopped)
{
	g_autofree struct stopped_thread *fresh = g_new(struct stopped_thread, tids->len);
	unsigned int nr_fresh = 0, nr_stopping = 0;
	int64_t deadline_us;
	int result = 0;

	for (unsigned int i = 0; i < tids->len; i++) {
		pid_t tid = g_array_index(tids, pid_t, i);

		if (g_hash_table_add(seen, GINT_TO_POINTER(tid)))
			fresh[nr_fresh++] =
				(struct stopped_thread){ .tid = tid, .sleep = timeout_look(tid) };
	}
	for (unsigned int i = 0; i < nr_fresh && !result; i++) {
		int err = interrupt(fresh[i].tid);

		if (!err)
			fresh[nr_stopping++] = fresh[i];
		else if (err != ESRCH)
			result = err;
	}
	deadline_us = g_get_monotonic_time() + STOP_TIMEOUT_US;
	for (unsigned int i = 0; i < nr_stopping; i++) {
		struct stopped_thread thread = fresh[i];
		int err = wait_for_stop(&thread, deadline_us);

		if (!err)
			g_array_append_val(stopped, thread);
		else if (err != ESRCH)
			result = err;
	}
	return result;
}

GArray *inject_stop(pid_t pid, GError **error)
{
	GArray *stopped = g_array_new(false, false, sizeof(struct stopped_thread));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	unsigned int seen_before;
	int err;

	inject_step();
	count_holds(1);
	/* Until a look finds no thread that was started meanwhile. */
	do {
		g_autoptr(GArray) tids = proc_threads(pid);

		seen_before = g_hash_table_size(seen);
		err = stop_new_threads(tids, seen, stopped);
	} while (!err && g_hash_table_size(seen) > seen_before);

	if (!err && stopped->len)
		return stopped;
	inject_resume(stopped);
	if (err == ETIMEDOUT)
		fail(error, "cannot stop process %d: a thread is stuck in the kernel; try again",
		     pid);
	else
		refusal_fail(pid, err ?: ESRCH, error);
	return NULL;
}

bool inject_set_pc(struct stopped_thread *thread, uint64_t pc)
{
	struct user_regs_struct registers;

	if (!thread_get_registers(thread->tid, &registers))
		return false;
	registers.PC = thread->pc = pc;
	return thread_set_registers(thread->tid, &registers);
}

void inject_resume(GArray *threads)
{
	for (unsigned int i = 0; i < threads->len; i++)
		release(&g_array_index(threads, struct stopped_thread, i));
	count_holds(-1);
	g_array_unref(threads);
}
