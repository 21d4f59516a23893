// SPDX-License-Identifier: MIT
/* Ticks and software counts, against the kernel's own accounts. */
#include <sys/resource.h>
#include <sys/utsname.h>

#include "tests/kmod/guest/set.h"

static void hog(void)
{
	for (;;)
		spin(MS);
}

static void check_ticks(void (*between)(void))
{
	double ns_per_tick = 1e9 / device_info().tick_hz;
	struct set set = OPEN(TICKS);
	uint64_t raw = raw_ticks(), ticks = slot_value(set, 0);
	uint64_t header = set.page->ticks_offset + raw;
	int64_t cpu_ns = thread_time_ns();

	for (int i = 0; i < 10; i++) {
		spin(3 * MS);
		between();
	}
	cpu_ns = thread_time_ns() - cpu_ns;
	ticks = slot_value(set, 0) - ticks;
	header = set.page->ticks_offset + raw_ticks() - header;
	/* The scheduler stops its clock a little earlier or later in a switch than we do. */
	BETWEEN(ticks * ns_per_tick, cpu_ns * 0.97, cpu_ns * 1.03);
	BETWEEN(header, ticks * 0.99, ticks * 1.01);
	BETWEEN(raw_ticks() - raw, ticks * 1.5, INT64_MAX);
}

static void sleep_long(void)
{
	usleep(20000);
}

static void sleep_elsewhere(void)
{
	static int cpu;

	move_to(cpu ^= 1);
	sleep_long();
}

static void carry_on(void)
{
}

CASE(ticks_stop_during_sleep, 0)
{
	check_ticks(sleep_long);
}

CASE(ticks_stop_while_a_rival_runs, 0)
{
	start_process(hog);
	start_process(hog);
	check_ticks(carry_on);
}

CASE(ticks_carry_across_migrations, SMP)
{
	check_ticks(sleep_elsewhere);
}

/* Takes the kernel's figures and ours with no switch in between. */
static void usage_and_slots(struct set set, struct rusage *usage, uint64_t slots[3])
{
	uint32_t sequence;

	do {
		sequence = set.page->sequence;
		OK(getrusage(RUSAGE_THREAD, usage));
		for (int i = 0; i < 3; i++)
			slots[i] = slot_value(set, i);
	} while (sequence != set.page->sequence);
}

CASE(switches_equal_those_of_getrusage, 0)
{
	struct set set = OPEN(SOFTWARE(SLEEPS), SOFTWARE(PREEMPTIONS), SOFTWARE(SWITCHES));
	uint64_t before[3], after[3];
	struct rusage start, end;

	start_process(hog);
	usage_and_slots(set, &start, before);
	spin(10 * MS);
	for (int i = 0; i < 7; i++)
		usleep(1000);
	usage_and_slots(set, &end, after);
	BETWEEN(after[0] - before[0], 7, 10);
	BETWEEN(after[1] - before[1], 1, 100);
	EQUAL(after[0] - before[0], end.ru_nvcsw - start.ru_nvcsw);
	EQUAL(after[1] - before[1], end.ru_nivcsw - start.ru_nivcsw);
	EQUAL(after[2], after[0] + after[1]);
}

CASE(migrations_are_counted, SMP)
{
	struct set set = OPEN(SOFTWARE(MIGRATIONS));

	for (int i = 1; i <= 9; i++) {
		move_to(i % 2);
		usleep(100);
	}
	EQUAL(slot_value(set, 0), 9);
}

CASE(faults_are_counted, 0)
{
	const int pages = 300; /* less than a huge page */
	volatile char *memory = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct set set = OPEN(SOFTWARE(FAULTS));
	uint64_t before;

	slot_value(set, 0);
	before = slot_value(set, 0);
	for (int i = 0; i < pages; i++)
		memory[i * PAGE] = 1;
	EQUAL(slot_value(set, 0) - before, pages);

	OK(madvise((void *)memory, pages * PAGE, MADV_DONTNEED));
	before = slot_value(set, 0);
	for (int i = 0; i < pages; i++)
		OK(uname((void *)&memory[i * PAGE]));
	/* The kernel's faults on our memory, and perhaps ours on the code of uname(). */
	BETWEEN(slot_value(set, 0) - before, pages, pages + 1);
}

/* The sum of the first CPU's column. TLB shootdowns are also listed as function calls. */
static long interrupts_of_cpu_0(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char line[256];
	long sum = 0;

	CHECK(file);
	while (fgets(line, sizeof(line), file)) {
		char *colon = strchr(line, ':');

		if (colon && !strstr(line, "TLB:"))
			sum += strtol(colon + 1, NULL, 10);
	}
	fclose(file);
	return sum;
}

CASE(interrupts_equal_those_in_proc, 0)
{
	struct set set = OPEN(SOFTWARE(INTERRUPTS));
	long theirs = interrupts_of_cpu_0();
	uint64_t ours = slot_value(set, 0);

	spin(40 * MS);
	ours = slot_value(set, 0) - ours;
	theirs = interrupts_of_cpu_0() - theirs;
	BETWEEN(ours, 15, 1000);
	/* Theirs include any that came while the file was read, or to a kernel thread. */
	BETWEEN(ours, theirs - 3, theirs);
}

static int64_t run_delay_ns(void)
{
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	char line[128];

	CHECK(file && fgets(line, sizeof(line), file));
	fclose(file);
	return strtoll(strchr(line, ' '), NULL, 10);
}

CASE(run_queue_wait_equals_that_of_schedstat, 0)
{
	struct set set = OPEN(SOFTWARE(WAIT_NS));
	int64_t theirs;
	uint64_t ours;

	start_process(hog);
	usleep(1000); /* a fresh time slice, so that the two reads go together */
	theirs = run_delay_ns();
	ours = slot_value(set, 0);
	spin(30 * MS);
	usleep(50000);
	ours = slot_value(set, 0) - ours;
	theirs = run_delay_ns() - theirs;
	BETWEEN(theirs, 30 * MS, 200 * MS);
	BETWEEN(ours, theirs * 0.97, theirs * 1.03);
}

CASE(only_what_is_watched_is_said_to_be, 0)
{
	const uint32_t extra = 1 << PERCALL_SW_FAULTS | 1 << PERCALL_SW_INTERRUPTS;
	struct percall_config config = { .abi = PERCALL_ABI, .watch = extra };
	struct set set = OPEN(TICKS);

	EQUAL(set.page->watched, device_info().software & ~extra);
	OK(ioctl(set.fd, PERCALL_IOC_CONFIGURE, &config));
	EQUAL(set.page->watched, (1 << PERCALL_SW_COUNT) - 1);
	EQUAL(set.page->slot_count, 0);
	spin(6 * MS);
	BETWEEN(set.page->software[PERCALL_SW_INTERRUPTS], 1, 100);
}
