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
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "lib/counter/space.h"
#include "lib/counter/sys.h"
#include "lib/sample/ring.h"

#define FIRST_THREADS 512
#define SWEEP_SLACK 64
#define ROOMY_STACK (64 << 10)
#define COOKIE 0x7063616c

/* Each timer holds one of the signals that RLIMIT_SIGPENDING lets the program queue. */
#define PENDING_SHARE 8

/* The ring is mapped in steps of this size, which is a whole number of pages on every machine. */
#define RING_STEP (256UL << 10)

/* After this many samples in a row found no room, the tool is taken for dead. */
#define PATIENCE 10000

#define SIGNAL_BIT(signal) (1ULL << ((signal) - 1))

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
static size_t ring_bytes; /* how much of it is mapped */
static bool widening;
static struct kernel_action displaced;
static uint64_t spared; /* a bit for each signal whose mask has had ours added */
static unsigned int nr_timers;
static pid_t timers_owner;
static void (*other_user)(const void *context);
static unsigned int misses;
static bool stopped;
static struct itimerspec period;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* for the rest */
static struct armed *threads;
static unsigned int thread_count, thread_room, sweep_at;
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

/* Whether slot @index is mapped, or could be. A handler must not wait for another thread. */
static bool reach_slot(int index)
{
	size_t bytes = __atomic_load_n(&ring_bytes, __ATOMIC_ACQUIRE);
	size_t end = (char *)&ring->slots[index + 1] - (char *)ring;

	if (end > bytes && !__atomic_test_and_set(&widening, __ATOMIC_ACQUIRE)) {
		bytes = ring_bytes;
		if (end > bytes && percall_space_widen(ring, bytes, bytes + RING_STEP))
			__atomic_store_n(&ring_bytes, bytes += RING_STEP, __ATOMIC_RELEASE);
		__atomic_clear(&widening, __ATOMIC_RELEASE);
	}
	return end <= bytes;
}

static bool take_sample(const siginfo_t *info, const ucontext_t *context)
{
	for (int i = 0; i < PERCALL_RING_SLOTS && reach_slot(i); i++) {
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
	uint64_t mask = context->uc_sigmask.__val[0] | SIGNAL_BIT(signal);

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
		if (!(action.mask & SIGNAL_BIT(PERCALL_SAMPLE_SIGNAL)))
			spared |= SIGNAL_BIT(signal);
		action.mask |= SIGNAL_BIT(PERCALL_SAMPLE_SIGNAL);
		set_action(signal, &action, NULL);
	}
}

static void restore_masks(void)
{
	struct kernel_action action;

	for (int signal = 1; signal < NSIG; signal++) {
		if (!(spared & SIGNAL_BIT(signal)) || set_action(signal, NULL, &action))
			continue;
		action.mask &= ~SIGNAL_BIT(PERCALL_SAMPLE_SIGNAL);
		set_action(signal, &action, NULL);
	}
	spared = 0;
}

void percall_sample_unclaim(void)
{
	const struct kernel_action ignore = { .handler = (void *)SIG_IGN };
	struct kernel_action action;

	if (percall_sample_timers() || set_action(PERCALL_SAMPLE_SIGNAL, NULL, &action))
		return;
	restore_masks();
	if (action.handler != on_signal)
		return;
	/* Ignoring a signal drops those that are pending. glibc's handler ignores ours by itself.
	 */
	if (!(displaced.flags & SA_SIGINFO))
		set_action(PERCALL_SAMPLE_SIGNAL, &ignore, &action);
	set_action(PERCALL_SAMPLE_SIGNAL, action.handler == on_signal ? &displaced : &action, NULL);
}

unsigned int percall_sample_timers(void)
{
	/* A forked child inherits the count, but none of the timers. */
	return timers_owner && timers_owner == getpid() ? nr_timers : 0;
}

int percall_sample_timer_create(clockid_t clock, struct sigevent *event, int *timer)
{
	long err;

	if (timers_owner != getpid()) {
		nr_timers = 0;
		timers_owner = getpid();
	}
	if (nr_timers >= percall_space_limit(RLIMIT_SIGPENDING) / PENDING_SHARE)
		return -EAGAIN;
	err = percall_syscall(SYS_timer_create, clock, event, timer);
	if (!err)
		__atomic_fetch_add(&nr_timers, 1, __ATOMIC_RELAXED);
	return err;
}

void percall_sample_timer_delete(int timer)
{
	percall_syscall(SYS_timer_delete, timer);
	__atomic_fetch_sub(&nr_timers, 1, __ATOMIC_RELAXED);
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

/* A forked child inherits the table, but none of the timers, and not the ring. */
static void reset_threads(void)
{
	if (owner != getpid()) {
		mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
		owner = getpid();
		thread_count = 0;
		ring = NULL;
		widening = false;
	}
	while (thread_count)
		percall_sample_timer_delete(threads[--thread_count].timer);
}

/* Maps the start of the ring behind @fd. */
static int map_ring(int fd)
{
	/* The new ring takes the old one's place, since a handler may still be running. */
	size_t bytes = ring ? ring_bytes : percall_page_size();
	void *shared = mmap(ring, bytes, PROT_READ | PROT_WRITE,
			    MAP_SHARED | (ring ? MAP_FIXED : 0), fd, 0);

	if (shared == MAP_FAILED)
		return -errno;
	if (ring) {
		percall_space_keep_out(ring, bytes);
		return 0;
	}
	ring_bytes = RING_STEP;
	ring = percall_space_window(shared, ring_bytes);
	munmap(shared, bytes);
	return ring ? 0 : -ENOMEM;
}

int percall_sample_start(uint64_t period_ns)
{
	int err, fd;

	reset_threads();
	/* Growing a file past the limit would raise SIGXFSZ. */
	if (percall_space_limit(RLIMIT_FSIZE) < sizeof(*ring))
		return -EFBIG;
	fd = memfd_create(PERCALL_RING_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return -errno;
	if (ftruncate(fd, sizeof(*ring)) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		err = -errno;
	else
		err = map_ring(fd) ?: percall_sample_claim();
	if (err) {
		close(fd);
		return err;
	}
	if (percall_sample_cramped())
		spare_alternate_stacks();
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

int percall_sample_release(void)
{
	int saved_errno = errno;

	/* Unless @stop is set, another tool has started afresh since. */
	if (percall_sample_stopped() || !ring || owner != getpid() || !ring->stop)
		return 0;
	/* No waiting: the tool may have stopped the lock's holder to make this call. */
	if (pthread_mutex_trylock(&mutex))
		return -EBUSY;
	madvise((char *)ring + percall_page_size(), ring_bytes - percall_page_size(), MADV_REMOVE);
	reset_threads();
	percall_sample_unclaim();
	pthread_mutex_unlock(&mutex);
	errno = saved_errno;
	return 0;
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
			percall_sample_timer_delete(threads[i].timer);
			threads[i] = threads[--thread_count];
		}
	}
	sweep_at = 2 * thread_count + SWEEP_SLACK;
}

static bool make_room(void)
{
	unsigned int room = thread_room ? 2 * thread_room : FIRST_THREADS;
	struct armed *table;

	if (thread_count < thread_room)
		return true;
	table = percall_space_map(room * sizeof(*table));
	if (!table)
		return false;
	if (threads) {
		memcpy(table, threads, thread_count * sizeof(*table));
		percall_space_unmap(threads, thread_room * sizeof(*table));
	}
	threads = table;
	thread_room = room;
	return true;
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
	int timer, err;

	if (thread_count >= sweep_at)
		sweep();
	err = make_room() ? percall_sample_timer_create(THREAD_CLOCK(tid), &event, &timer)
			  : -ENOMEM;
	if (err) {
		/* A thread that has ended by now gives EINVAL. Any other loses all its samples. */
		__atomic_fetch_add(&ring->lost, err != -EINVAL, __ATOMIC_RELAXED);
		sweep_at = 0;
		return err;
	}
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
