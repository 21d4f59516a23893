// SPDX-License-Identifier: MIT
#include <fcntl.h>

#include "tests/kmod/guest/set.h"

int device_open(void)
{
	int fd = open(PERCALL_DEVICE, O_RDONLY);

	OK(fd);
	return fd;
}

struct percall_info device_info(void)
{
	struct percall_info info;
	int fd = device_open();

	OK(ioctl(fd, PERCALL_IOC_INFO, &info));
	close(fd);
	return info;
}

int configure(int fd, const struct percall_encoding *encodings, unsigned int count,
	      uint32_t stopped)
{
	struct percall_config config = {
		.abi = PERCALL_ABI,
		.count = count,
		.stopped = stopped,
		.encodings = (uintptr_t)encodings,
	};

	return ioctl(fd, PERCALL_IOC_CONFIGURE, &config);
}

int configure_instructions(int fd, unsigned int count, uint32_t stopped)
{
	struct percall_encoding encodings[PERCALL_MAX_ENCODINGS];

	for (unsigned int i = 0; i < count; i++)
		encodings[i] = INSTRUCTIONS;
	return configure(fd, encodings, count, stopped);
}

void *page_map(int fd)
{
	return mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);
}

struct set set_open(const struct percall_encoding *encodings, unsigned int count)
{
	struct set set = { .fd = device_open() };

	OK(configure(set.fd, encodings, count, 0));
	set.page = page_map(set.fd);
	CHECK(set.page != MAP_FAILED);
	return set;
}

struct set set_open_any(void)
{
	bool pmu = device_info().flags & PERCALL_INFO_PMU;

	return OPEN(pmu ? INSTRUCTIONS : TICKS, SOFTWARE(FAULTS), SOFTWARE(INTERRUPTS));
}

void set_close(struct set set)
{
	OK(munmap((void *)set.page, PAGE));
	OK(close(set.fd));
}

#ifdef __aarch64__
uint64_t raw_ticks(void)
{
	uint64_t value;

	asm volatile("isb; mrs %0, cntvct_el0" : "=r"(value));
	return value;
}

/* Counter 31 is the cycle counter, which has no place among the others. */
static uint64_t raw_counter(uint64_t number)
{
	uint64_t value;

	asm volatile("cmp %1, #31; b.eq 1f\n"
		     "adr %0, 2f; add %0, %0, %1, lsl #3; br %0\n"
		     "2: .irp n, 0, 1, 2, 3, 4, 5\n"
		     "mrs %0, pmevcntr\\n\\()_el0; b 3f\n"
		     ".endr\n"
		     "1: mrs %0, pmccntr_el0\n"
		     "3:"
		     : "=&r"(value)
		     : "r"(number)
		     : "cc");
	return value;
}
#else
uint64_t raw_ticks(void)
{
	return __builtin_ia32_rdtsc();
}

static uint64_t raw_counter(uint64_t number)
{
	return __builtin_ia32_rdpmc(number);
}
#endif

enum reading {
	READ_GOOD,
	READ_RACED,
	READ_INVALID
};

/* One attempt, so that its own length in instructions is fixed. */
static __attribute__((noinline)) enum reading try_read(struct set set, int number, uint64_t *value)
{
	const volatile struct percall_slot *slot = &set.page->slots[number];
	uint32_t sequence = set.page->sequence;
	int index = slot->index;

	/* The cases that meet such a counter move only by their own choice, between reads. */
	if (index == PERCALL_INDEX_GUARDED)
		index = slot->guarded_index;
	*value = slot->offset;
	if (index > 0)
		*value += (raw_counter(index - 1) - slot->start) & slot->mask;
	else if (index == PERCALL_INDEX_TICKS)
		*value += raw_ticks();
	if (set.page->sequence != sequence)
		return READ_RACED;
	return index == PERCALL_INDEX_INVALID ? READ_INVALID : READ_GOOD;
}

static bool read_slot(struct set set, int slot, uint64_t *value)
{
	enum reading reading;

	while ((reading = try_read(set, slot, value)) == READ_RACED)
		;
	return reading == READ_GOOD;
}

bool slot_valid(struct set set, int slot)
{
	uint64_t value;

	return read_slot(set, slot, &value);
}

uint64_t slot_value(struct set set, int slot)
{
	uint64_t value;

	CHECK(read_slot(set, slot, &value));
	return value;
}

static __attribute__((noipa)) int64_t measure(struct set set, int slot, uint64_t rounds,
					      void (*midway)(void))
{
	for (;;) {
		uint64_t before, after;
		enum reading first, second;

		first = try_read(set, slot, &before);
		spin(rounds);
		midway();
		spin(rounds);
		second = try_read(set, slot, &after);
		CHECK(first != READ_INVALID && second != READ_INVALID);
		if (first == READ_GOOD && second == READ_GOOD)
			return after - before;
	}
}

void check_counts_across(struct set set, int slot, int samples, uint64_t rounds,
			 void (*midway)(void))
{
	int64_t expected = INT64_MAX, least = INT64_MAX;

	/* The least of several, since an instruction that takes a page fault is counted twice. */
	for (int i = 0; i < 6; i++) {
		int64_t seen = measure(set, slot, 1, midway);

		if (seen < expected)
			expected = seen;
	}
	BETWEEN(expected, 10, 2000);
	expected += 4 * (rounds - 1);

	while (samples--) {
		int64_t seen = measure(set, slot, rounds, midway);

		if (counts_are_exact())
			EQUAL(seen, expected);
		if (seen < least)
			least = seen;
	}
	/* Where another CPU's instructions leak in, none may be short and some must be right. */
	EQUAL(least, expected);
}

static void nothing(void)
{
}

void check_counts(struct set set, int slot, int samples, uint64_t rounds)
{
	check_counts_across(set, slot, samples, rounds, nothing);
}
