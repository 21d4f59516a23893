// SPDX-License-Identifier: MIT
/*
 * A timer on each thread's CPU time, so that no signal reaches a thread that sleeps. Unlike those
 * of setitimer(), its signals do not outlive an exec. The handler only copies; the tool unwinds.
 */
#include "lib/sample/timer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "lib/sample/ring.h"

#define THREADS_MAX 65536
#define SWEEP_SLACK 64
#define ROOMY_STACK (64 << 10)
#define COOKIE 0x7063616c

/* After this many samples in a row found no room, the tool is taken for dead. */
#define PATIENCE 10000

/* MAKE_THREAD_CPUCLOCK(tid, CPUCLOCK_SCHED) in the kernel. */
#define THREAD_CLOCK(tid) ((clockid_t)(~(unsigned int)(tid) << 3 | 6))

#if defined(__x86_64__)
#define RESTORER_FLAG 0x04000000
#define CONTEXT_SP(context) ((context)->uc_mcontext.gregs[REG_RSP])
#else
#define RESTORER_FLAG 0
#define CONTEXT_SP(context) ((context)->uc_mcontext.sp)
#endif

/* glibc's sigaction() refuses our signal. */
struct kernel_action {
	void (*handler)(int signal, siginfo_t *info, void *context);
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

struct armed {
	int tid, timer;
};

static struct percall_ring *ring;
static struct kernel_action displaced;
static void (*other_user)(const void *context);
static unsigned int misses;
static bool stopped;
static struct itimerspec period;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* for the rest */
static struct armed *threads;
static unsigned int thread_count, sweep_at;
static pid_t owner;

#if defined(__x86_64__)
/* Debuggers and unwinders know a signal frame by these very bytes. */
void percall_sample_restorer(void) __attribute__((visibility("hidden")));
__asm__(".pushsection .text\n"
	"	nop\n"
	"percall_sample_restorer:\n"
	"	movq $15, %rax\n"
	"	syscall\n"
	".popsection");
#else
#define percall_sample_restorer NULL
#endif

static void fill(struct percall_slot *slot, const siginfo_t *info, const ucontext_t *context)
{
	uintptr_t sp = CONTEXT_SP(context), to_top = (uintptr_t)pthread_self() - sp;
	struct iovec to = { .iov_base = slot->stack, .iov_len = sizeof(slot->stack) }, from;
	struct timespec now;
	long size;

	clock_gettime(CLOCK_MONOTONIC, &now);
	slot->time_ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
	slot->tid = syscall(SYS_gettid);
	slot->periods = 1 + info->si_overrun;
	memcpy(slot->context, &context->uc_mcontext, sizeof(slot->context));

	/*
	 * A thread's descriptor tops its stack. Of a fiber's nothing is known, so the kernel
	 * copies.
	 */
	if (to_top < to.iov_len)
		to.iov_len = to_top;
	from = (struct iovec){ .iov_base = (void *)sp, .iov_len = to.iov_len };
	size = syscall(SYS_process_vm_readv, slot->tid, &to, 1, &from, 1, 0);
	slot->stack_size = size < 0 ? 0 : size;
}

static bool take_sample(const siginfo_t *info, const ucontext_t *context)
{
	for (int i = 0; i < PERCALL_RING_SLOTS; i++) {
		uint32_t state = PERCALL_SLOT_FREE;

		if (__atomic_load_n(&ring->states[i], __ATOMIC_RELAXED) != state ||
		    !__atomic_compare_exchange_n(&ring->states[i], &state, PERCALL_SLOT_FILLING,
						 false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			continue;
		fill(&ring->slots[i], info, context);
		__atomic_store_n(&ring->states[i], PERCALL_SLOT_READY, __ATOMIC_RELEASE);
		__atomic_store_n(&misses, 0, __ATOMIC_RELAXED);
		return true;
	}
	__atomic_fetch_add(&ring->lost, 1, __ATOMIC_RELAXED);
	return __atomic_add_fetch(&misses, 1, __ATOMIC_RELAXED) < PATIENCE;
}

static void pass_on(int signal, siginfo_t *info, ucontext_t *context)
{
	uint64_t mask = context->uc_sigmask.__val[0] | 1ULL << (signal - 1);

	if (!(displaced.flags & SA_SIGINFO))
		return;
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
	displaced.handler(signal, info, context);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	static const struct itimerspec never;
	int saved_errno = errno;

	if (info->si_code == SI_TIMER && other_user && info->si_value.sival_ptr == other_user) {
		other_user(context);
		return;
	}
	if (info->si_code != SI_TIMER || info->si_value.sival_int != COOKIE) {
		pass_on(signal, info, context);
		return;
	}
	if (percall_sample_stopped())
		return;
	if (__atomic_load_n(&ring->stop, __ATOMIC_RELAXED) || !take_sample(info, context))
		syscall(SYS_timer_settime, info->si_timerid, 0, &never, NULL);
	errno = saved_errno;
}

static int set_action(int signal, const struct kernel_action *action, struct kernel_action *old)
{
	return syscall(SYS_rt_sigaction, signal, action, old, sizeof(uint64_t)) ? -errno : 0;
}

int percall_sample_claim(void)
{
	/* No other handler may run in ours, since it could jump away from a half-filled slot. */
	const struct kernel_action action = {
		.handler = on_signal,
		.flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | RESTORER_FLAG,
		.restorer = percall_sample_restorer,
		.mask = UINT64_MAX,
	};
	struct kernel_action old;
	int err = set_action(PERCALL_SAMPLE_SIGNAL, NULL, &old);

	if (err || old.handler == on_signal)
		return err;
	displaced = old;
	return set_action(PERCALL_SAMPLE_SIGNAL, &action, NULL);
}

bool percall_sample_cramped(void)
{
	stack_t stack;

	return sigaltstack(NULL, &stack) || stack.ss_flags & SS_DISABLE ||
	       stack.ss_size < ROOMY_STACK;
}

/* An alternate stack may have no room for a second signal frame, so its handlers hold ours off. */
static void spare_alternate_stacks(void)
{
	struct kernel_action action;

	for (int signal = 1; signal < NSIG; signal++) {
		if (set_action(signal, NULL, &action) || !(action.flags & SA_ONSTACK))
			continue;
		action.mask |= 1ULL << (PERCALL_SAMPLE_SIGNAL - 1);
		set_action(signal, &action, NULL);
	}
}

int percall_sample_listen(void (*listener)(const void *context))
{
	if (!listener) {
		if (!(displaced.flags & SA_SIGINFO))
			displaced.handler = (void *)SIG_IGN;
		return other_user ? set_action(PERCALL_SAMPLE_SIGNAL, &displaced, NULL) : 0;
	}
	other_user = listener;
	if (percall_sample_cramped())
		spare_alternate_stacks();
	return percall_sample_claim();
}

/* A forked child inherits the table, but none of the timers. */
static int reset_threads(void)
{
	if (owner != getpid()) {
		mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
		owner = getpid();
		thread_count = 0;
	}
	while (thread_count)
		syscall(SYS_timer_delete, threads[--thread_count].timer);
	if (!threads) {
		void *table = mmap(NULL, THREADS_MAX * sizeof(*threads), PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (table == MAP_FAILED)
			return -errno;
		threads = table;
	}
	return 0;
}

int percall_sample_start(uint64_t period_ns)
{
	int err = reset_threads(), fd;
	void *shared = MAP_FAILED;

	if (err)
		return err;
	fd = memfd_create("percall-samples", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return -errno;

	/* The new ring takes the old one's place, since a handler may still be running. */
	if (!ftruncate(fd, sizeof(*ring)) && !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		shared = mmap(ring, sizeof(*ring), PROT_READ | PROT_WRITE,
			      MAP_SHARED | (ring ? MAP_FIXED : 0), fd, 0);
	err = shared == MAP_FAILED ? -errno : percall_sample_claim();
	if (err) {
		close(fd);
		return err;
	}
	madvise(shared, sizeof(*ring), MADV_DONTDUMP);
	if (percall_sample_cramped())
		spare_alternate_stacks();
	ring = shared;
	misses = 0;
	period.it_interval = (struct timespec){ period_ns / 1000000000, period_ns % 1000000000 };
	return fd;
}

bool percall_sample_stop(void)
{
	if (__atomic_exchange_n(&stopped, true, __ATOMIC_SEQ_CST) || !ring || owner != getpid())
		return false;
	pthread_mutex_lock(&mutex);
	reset_threads();
	pthread_mutex_unlock(&mutex);
	ring->confined = true;
	return true;
}

bool percall_sample_stopped(void)
{
	return __atomic_load_n(&stopped, __ATOMIC_RELAXED);
}

/* Timers outlast their threads, and count against RLIMIT_SIGPENDING. */
static void sweep(void)
{
	for (unsigned int i = thread_count; i--;) {
		if (syscall(SYS_tgkill, owner, threads[i].tid, 0) && errno == ESRCH) {
			syscall(SYS_timer_delete, threads[i].timer);
			threads[i] = threads[--thread_count];
		}
	}
	sweep_at = 2 * thread_count + SWEEP_SLACK;
}

static int arm(int tid)
{
	struct sigevent event = {
		.sigev_notify = SIGEV_THREAD_ID,
		.sigev_signo = PERCALL_SAMPLE_SIGNAL,
		.sigev_value.sival_int = COOKIE,
		._sigev_un._tid = tid,
	};
	struct itimerspec times = period;
	uint64_t first = period.it_interval.tv_sec * 1000000000ULL + period.it_interval.tv_nsec;
	int timer;

	if (thread_count >= sweep_at || thread_count == THREADS_MAX)
		sweep();
	if (thread_count == THREADS_MAX)
		return -EAGAIN;
	if (syscall(SYS_timer_create, THREAD_CLOCK(tid), &event, &timer))
		return -errno;
	threads[thread_count++] = (struct armed){ .tid = tid, .timer = timer };

	/* A scattered first period gives threads that live for less than one their fair chance. */
	first = 1 + (tid * 0x9e3779b97f4a7c15ULL >> 16) % first;
	times.it_value = (struct timespec){ first / 1000000000, first % 1000000000 };
	return syscall(SYS_timer_settime, timer, 0, &times, NULL) ? -errno : 0;
}

int percall_sample_arm(int tid1, int tid2, int tid3, int tid4, int tid5, int tid6)
{
	const int tids[PERCALL_ARM_AT_ONCE] = { tid1, tid2, tid3, tid4, tid5, tid6 };
	int saved_errno = errno, err;

	if (!ring || percall_sample_stopped() || owner != getpid())
		return -ENOENT;
	pthread_mutex_lock(&mutex);
	err = percall_sample_claim();
	for (int i = 0; i < PERCALL_ARM_AT_ONCE; i++) {
		if (tids[i])
			err = arm(tids[i]) ?: err;
	}
	pthread_mutex_unlock(&mutex);
	errno = saved_errno;
	return err;
}
