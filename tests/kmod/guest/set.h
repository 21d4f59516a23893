/* SPDX-License-Identifier: MIT */
/* A client of the module, written from percall(4) and independent of the library. */
#ifndef TESTS_KMOD_SET_H
#define TESTS_KMOD_SET_H

#include <percall/module.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "tests/kmod/guest/case.h"
#include "tests/kmod/guest/machine.h"

#define ENCODING(...) ((struct percall_encoding){ __VA_ARGS__ })
#define HARDWARE(event, ...) \
	ENCODING(.type = PERCALL_TYPE_HARDWARE, .config = PERF_COUNT_HW_##event, __VA_ARGS__)
#define INSTRUCTIONS HARDWARE(INSTRUCTIONS, .flags = PERCALL_EVENT_USER)
#define CYCLES HARDWARE(CPU_CYCLES, .flags = PERCALL_EVENT_USER)
#define ALARM(every, number) \
	HARDWARE(INSTRUCTIONS, .flags = PERCALL_EVENT_USER, .period = (every), .signal = (number))
#define TICKS ENCODING(.type = PERCALL_TYPE_TICKS)
#define SOFTWARE(which) ENCODING(.type = PERCALL_TYPE_SOFTWARE, .config = PERCALL_SW_##which)

#ifdef __aarch64__
#define RAW_INSTRUCTIONS 0x08
#else
#define RAW_INSTRUCTIONS 0xc0
#endif

#define LIST(...)                                     \
	((struct percall_encoding[]){ __VA_ARGS__ }), \
		ARRAY_SIZE(((struct percall_encoding[]){ __VA_ARGS__ }))
#define CONFIGURE(fd, ...) configure(fd, LIST(__VA_ARGS__), 0)
#define OPEN(...) set_open(LIST(__VA_ARGS__))

struct set {
	int fd;
	const volatile struct percall_page *page;
};

int device_open(void);
struct percall_info device_info(void);
int configure(int fd, const struct percall_encoding *encodings, unsigned int count,
	      uint32_t stopped);
int configure_instructions(int fd, unsigned int count, uint32_t stopped);
void *page_map(int fd);

struct set set_open(const struct percall_encoding *encodings, unsigned int count);
/* Instructions where there is a PMU, and otherwise ticks; then faults and interrupts. */
struct set set_open_any(void);
void set_close(struct set set);

uint64_t raw_ticks(void);
bool slot_valid(struct set set, int slot);
uint64_t slot_value(struct set set, int slot);

/* Checks that @slot counts the instructions of a known loop, @samples times. */
void check_counts(struct set set, int slot, int samples, uint64_t rounds);
/* The same, with @midway called in the middle of each. It must always take as many instructions. */
void check_counts_across(struct set set, int slot, int samples, uint64_t rounds,
			 void (*midway)(void));

#endif
