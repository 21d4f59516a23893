// SPDX-License-Identifier: MIT
/* Churn and a seeded fuzzer. The kernel's own checks are half of their verdict. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "tests/kmod/guest/set.h"

#define FUZZ_THREADS 4
#define FUZZ_FILES 6
#define FUZZ_PAGES 4

static void allow_all_cpus(void)
{
	unsigned long everywhere = -1;

	OK(syscall(SYS_sched_setaffinity, 0, sizeof(everywhere), &everywhere));
}

/* Half of the threads leave their set for another to clear away. */
static void *short_life(void *arg)
{
	struct set *set = arg;

	*set = OPEN(INSTRUCTIONS);
	CHECK(slot_valid(*set, 0));
	if (set->fd % 2) {
		set_close(*set);
		set->page = NULL;
	}
	return NULL;
}

static void churn(unsigned int count)
{
	pthread_t threads[10];
	struct set sets[ARRAY_SIZE(threads)];

	for (unsigned int done = 0; done < count; done += ARRAY_SIZE(threads)) {
		for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
			threads[i] = start_thread(short_life, &sets[i]);
		for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
			pthread_join(threads[i], NULL);
			if (sets[i].page)
				set_close(sets[i]);
		}
	}
}

static long free_kb(void)
{
	struct sysinfo info;

	sleep(2); /* for RCU */
	OK(sysinfo(&info));
	return info.freeram * info.mem_unit / 1024;
}

CASE(ten_thousand_threads_leak_nothing, PMU | EXACT)
{
	long before;

	allow_all_cpus();
	become_nobody();
	churn(500);
	before = free_kb();
	churn(10000 * (1 + scale / 50));
	/* One page, task or perf event for each would be 12 MB or more. KASAN holds memory back. */
	if (scale == 1)
		BETWEEN(before - free_kb(), -100000, 6000);
}

static __thread uint64_t random_state;
static __thread uint64_t last_id;
static int files[FUZZ_FILES];
static char *arena;
static unsigned long successes[3];

static uint64_t random_bits(void)
{
	random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
	return random_state ^ random_state >> 29;
}

static unsigned int below(unsigned int limit)
{
	return (random_bits() >> 32) % limit;
}

/* Mostly valid, so that the calls get deep. */
static struct percall_encoding random_encoding(void)
{
	struct percall_encoding choices[] = {
		TICKS,
		ENCODING(.type = PERCALL_TYPE_SOFTWARE, .config = below(PERCALL_SW_COUNT)),
		INSTRUCTIONS,
		CYCLES,
		ALARM(20000 + below(100000), SIGURG),
		ENCODING(.type = PERCALL_TYPE_RAW, .flags = PERCALL_EVENT_USER | below(8),
			 .pmu = below(2) * below(12), .config = random_bits() >> below(64),
			 .config1 = below(4)),
	};
	struct percall_encoding encoding = choices[below(ARRAY_SIZE(choices))];

	if (!below(16))
		((char *)&encoding)[below(sizeof(encoding))] = random_bits();
	/* The fuzzer would not outlive some of the signals that it could ask for. */
	if (encoding.signal && encoding.signal < NSIG)
		encoding.signal = SIGURG;
	return encoding;
}

static int fuzz_configure(int fd)
{
	struct percall_encoding encodings[PERCALL_MAX_ENCODINGS];
	struct percall_config config = {
		.abi = PERCALL_ABI,
		.count = below(below(8) ? 5 : PERCALL_MAX_ENCODINGS + 1),
		.watch = below(1 << PERCALL_SW_COUNT),
		.encodings = (uintptr_t)encodings,
	};

	config.stopped = random_bits() & ((1ULL << config.count) - 1);
	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++)
		encodings[i] = random_encoding();
	if (!below(16))
		((char *)&config)[below(sizeof(config))] = random_bits();
	return ioctl(fd, PERCALL_IOC_CONFIGURE, &config);
}

static int fuzz_control(int fd)
{
	static const unsigned long commands[] = { PERCALL_IOC_START, PERCALL_IOC_STOP,
						  PERCALL_IOC_RESET };
	struct percall_values values;

	if (!below(4))
		return ioctl(fd, PERCALL_IOC_READ, below(8) ? &values : NULL);
	if (!below(8))
		return ioctl(fd, _IOC(below(4), PERCALL_IOC_MAGIC, below(8), below(2) * 32),
			     random_bits() | 1ULL << 63);
	return ioctl(fd, commands[below(3)], below(2) ? PERCALL_ALL_SLOTS : below(8));
}

/* Every address stays mapped to something, so that nothing else of ours can land in the arena. */
static int fuzz_mapping(int fd)
{
	static const int advice[] = { MADV_DONTNEED, MADV_DOFORK, MADV_WILLNEED, MADV_DODUMP,
				      MADV_POPULATE_READ };
	char *page = arena + below(FUZZ_PAGES) * PAGE;
	void *fresh;

	switch (below(4)) {
	case 0:
		madvise(page, PAGE, advice[below(ARRAY_SIZE(advice))]);
		mprotect(page, PAGE, below(8));
		return -1;
	case 1:
		fresh = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		break;
	default:
		fresh = mmap(NULL, PAGE * (1 + !below(16)), below(8) ? PROT_READ : below(8),
			     below(2) ? MAP_SHARED : MAP_PRIVATE, fd, below(16) ? 0 : PAGE);
		if (fresh == MAP_FAILED)
			return -1;
		if (!mprotect(fresh, PAGE, PROT_READ))
			last_id = ((struct percall_page *)fresh)->id;
		mremap(fresh, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page);
		return 0;
	}
	mremap(fresh, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page);
	return -1;
}

static void replace_file(int fd)
{
	int fresh = device_open();

	if (!below(3))
		ioctl(fresh, PERCALL_IOC_REOPEN, last_id - below(2));
	dup2(fresh, fd);
	close(fresh);
}

static void disturb(void)
{
	pid_t pid;

	switch (below(24)) {
	case 0:
		pid = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
		if (!pid)
			_exit(0);
		EQUAL(finish_process(pid), 0);
		break;
	case 1 ... 4:
		move_to(below(cpu_count()));
		break;
	case 5 ... 8:
		usleep(below(200));
		break;
	default:
		spin(1 + below(20000));
	}
}

static void *fuzz(void *arg)
{
	int fd = files[0];

	random_state = *(uint64_t *)arg;
	for (int step = 0; step < 250; step++) {
		unsigned int action = below(10);
		int (*const calls[])(int) = { fuzz_configure, fuzz_control, fuzz_mapping };

		if (!below(12))
			fd = files[below(FUZZ_FILES)];
		if (action == 9)
			replace_file(fd);
		else if (action == 8)
			disturb();
		else if (!calls[action % 3](fd))
			__atomic_add_fetch(&successes[action % 3], 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

static void fuzz_rounds(void)
{
	const unsigned int rounds = 5 * scale;

	printf("# seed %llu\n", (unsigned long long)seed);
	allow_all_cpus();
	arena = mmap(NULL, FUZZ_PAGES * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; i < FUZZ_FILES; i++)
		files[i] = device_open();
	random_state = seed + getuid();

	for (unsigned int round = 0; round < rounds; round++) {
		pthread_t threads[FUZZ_THREADS];
		uint64_t seeds[FUZZ_THREADS];

		for (int i = 0; i < FUZZ_THREADS; i++) {
			seeds[i] = random_bits();
			threads[i] = start_thread(fuzz, &seeds[i]);
		}
		for (int i = 0; i < FUZZ_THREADS; i++)
			pthread_join(threads[i], NULL);
	}
	/* A fuzzer whose calls all failed would have tested little. */
	for (size_t i = 0; i < ARRAY_SIZE(successes); i++)
		BETWEEN(successes[i], 2 * rounds, INT64_MAX);
	move_to(0);
	CHECK(slot_valid(set_open_any(), 0));
}

CASE(random_calls_by_root_do_no_harm, 0)
{
	fuzz_rounds();
}

CASE(random_calls_by_a_user_do_no_harm, 0)
{
	become_nobody();
	fuzz_rounds();
}
