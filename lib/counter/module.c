// SPDX-License-Identifier: MIT
/* The source that uses percall.ko. Each event of the plan has the slot of the same number. */
#include "lib/counter/source.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

_Static_assert(PERCALL_MAX_EVENTS <= PERCALL_MAX_SLOTS, "a slot for each event");

static const uint8_t software_of_kind[PERCALL_EVENT_KINDS] = {
	[PERCALL_EVENT_SWITCHES] = PERCALL_SW_SWITCHES,
	[PERCALL_EVENT_VOLUNTARY] = PERCALL_SW_SLEEPS,
	[PERCALL_EVENT_INVOLUNTARY] = PERCALL_SW_PREEMPTIONS,
	[PERCALL_EVENT_FAULTS] = PERCALL_SW_FAULTS,
	[PERCALL_EVENT_MIGRATIONS] = PERCALL_SW_MIGRATIONS,
	[PERCALL_EVENT_INTERRUPTS] = PERCALL_SW_INTERRUPTS,
	[PERCALL_EVENT_RUNQUEUE_WAIT] = PERCALL_SW_WAIT_NS,
};

static const uint8_t software_of_cause[PERCALL_CAUSES] = {
	[PERCALL_CAUSE_PREEMPTED] = PERCALL_SW_PREEMPTIONS,
	[PERCALL_CAUSE_FAULT] = PERCALL_SW_FAULTS,
	[PERCALL_CAUSE_INTERRUPT] = PERCALL_SW_INTERRUPTS,
};

static int open_device(void)
{
	int fd = percall_syscall(SYS_openat, AT_FDCWD, PERCALL_DEVICE, O_RDONLY | O_CLOEXEC);

	return fd == -ENOENT || fd == -ENODEV ? -ENXIO : fd;
}

/* A short-lived descriptor for the set that is already mapped. */
static int reopen_device(const struct percall_counters *counters)
{
	int fd = open_device(), err;

	if (fd < 0)
		return fd;
	err = percall_syscall(SYS_ioctl, fd, PERCALL_IOC_REOPEN, counters->state.module.page->id);
	if (!err)
		return fd;
	percall_syscall(SYS_close, fd);
	return err;
}

static int encode(const struct percall_plan *plan, const struct percall_event *event,
		  struct percall_encoding *encoding)
{
	*encoding = (struct percall_encoding){};
	if (event->kind >= PERCALL_EVENT_KINDS)
		return -EINVAL;
	if (PERCALL_BIT(event->kind) & PERCALL_TIME_KINDS) {
		encoding->type = PERCALL_TYPE_TICKS;
		return 0;
	}
	if (event->kind != PERCALL_EVENT_PERF) {
		encoding->type = PERCALL_TYPE_SOFTWARE;
		encoding->config = software_of_kind[event->kind];
		return 0;
	}
	if (event->type == PERF_TYPE_SOFTWARE || event->type == PERF_TYPE_TRACEPOINT)
		return -EOPNOTSUPP;

	encoding->type = event->type < PERF_TYPE_MAX ? event->type : PERCALL_TYPE_RAW;
	encoding->pmu = event->type < PERF_TYPE_MAX ? 0 : event->type;
	if (plan->core_types[0] && !plan->core_types[1])
		encoding->pmu = plan->core_types[0];
	encoding->flags =
		(event->user ? PERCALL_EVENT_USER : 0) | (event->kernel ? PERCALL_EVENT_KERNEL : 0);
	encoding->signal = event->period ? event->signal : 0;
	encoding->period = event->period;
	encoding->config = event->config;
	encoding->config1 = event->config1;
	encoding->config2 = event->config2;
	return 0;
}

static int configure(struct percall_counters *counters, int fd)
{
	struct percall_module_state *module = &counters->state.module;
	struct percall_encoding encodings[PERCALL_MAX_EVENTS];
	const struct percall_plan *plan = counters->plan;
	struct percall_config config = { .abi = PERCALL_ABI, .encodings = (uintptr_t)encodings };
	int err;

	for (; config.count < plan->count && config.count < PERCALL_MAX_EVENTS; config.count++) {
		const struct percall_event *event = &plan->events[config.count];

		err = encode(plan, event, &encodings[config.count]);
		if (err)
			return err;
		if (event->kind == PERCALL_EVENT_PERF)
			module->hardware |= PERCALL_BIT(config.count);
	}
	config.stopped = module->hardware;
	if (!plan->events_only)
		config.watch = PERCALL_BIT(PERCALL_SW_FAULTS) | PERCALL_BIT(PERCALL_SW_INTERRUPTS);
	err = percall_syscall(SYS_ioctl, fd, PERCALL_IOC_CONFIGURE, &config);
	return err == -ENOENT ? -ENODEV : err;
}

static struct percall_time module_settle(struct percall_counters *counters)
{
	const struct percall_module_state *module = &counters->state.module;
	struct percall_ticker *ticker = &counters->ticker;
	uint64_t timer, offset;
	uint32_t sequence;

	do {
		sequence = module->page->sequence;
		offset = *module->ticks_offset;
		timer = percall_timer();
	} while (module->page->sequence != sequence);
	ticker->offset = -offset;
	ticker->last = timer;
	percall_barrier();
	ticker->seen = sequence;
	return (struct percall_time){ .ticks = timer + offset, .timer = timer };
}

static void use_page(struct percall_counters *counters, const volatile struct percall_page *page)
{
	struct percall_module_state *module = &counters->state.module;

	module->page = page;
	module->ticks_offset = &page->ticks_offset;
	for (unsigned int left = counters->state.software; left;) {
		unsigned int i = percall_take_bit(&left);

		if (counters->state.kind_of[i] == PERCALL_EVENT_TICKS)
			module->ticks_offset = &page->slots[i].offset;
		else if (counters->state.kind_of[i] == PERCALL_EVENT_TASK_CLOCK)
			module->in_ns |= PERCALL_BIT(i);
	}
	for (int cause = 0; cause < PERCALL_CAUSES; cause++) {
		if (!(page->watched & PERCALL_BIT(software_of_cause[cause])))
			continue;
		counters->knowable |= PERCALL_BIT(cause);
		counters->causes[cause] =
			(const volatile uint32_t *)&page->software[software_of_cause[cause]];
	}
	counters->ticker.watch = &page->sequence;
	module_settle(counters);
}

static int module_open(struct percall_counters *counters)
{
	int fd = open_device();
	long result;

	if (fd < 0)
		return fd;
	result = configure(counters, fd);
	if (!result)
		result = percall_syscall(SYS_mmap, NULL, percall_page_size(), PROT_READ, MAP_SHARED,
					 fd, 0);
	percall_syscall(SYS_close, fd);
	if (result < 0)
		return result;
	use_page(counters, (const volatile struct percall_page *)result);
	return 0;
}

static void module_close(struct percall_counters *counters)
{
	percall_syscall(SYS_munmap, counters->state.module.page, percall_page_size());
}

static int module_open_turn(struct percall_counters *counters, unsigned int events)
{
	struct percall_module_state *module = &counters->state.module;
	int fd, err;

	if (percall_core_types(counters->plan, events) && !percall_pmc_guard_works())
		return -ENOSYS;
	fd = reopen_device(counters);
	if (fd < 0)
		return fd;
	/* The reset also revives a slot that was evicted. */
	err = percall_syscall(SYS_ioctl, fd, PERCALL_IOC_STOP, module->hardware);
	err = err ?: percall_syscall(SYS_ioctl, fd, PERCALL_IOC_RESET, events);
	err = err ?: percall_syscall(SYS_ioctl, fd, PERCALL_IOC_START, events);
	percall_syscall(SYS_close, fd);
	return err;
}

/* False if the slot has no value, or if the page has changed since @sequence. */
static bool read_slot(const volatile struct percall_page *page, uint32_t sequence, unsigned int i,
		      uint64_t timer, uint64_t *value)
{
	const volatile struct percall_slot *slot = &page->slots[i];
	int32_t index = slot->index;
	uint64_t raw;

	if (index == PERCALL_INDEX_TICKS || index == PERCALL_INDEX_MEMORY) {
		*value = slot->offset + (index == PERCALL_INDEX_TICKS ? timer : 0);
		return true;
	}
	if (index > 0)
		raw = percall_pmc(index - 1);
	else if (index != PERCALL_INDEX_GUARDED ||
		 !percall_pmc_guarded(&page->sequence, sequence, slot->guarded_index - 1, &raw))
		return false;
	*value = slot->offset + ((raw - slot->start) & slot->mask);
	return true;
}

static int module_read(struct percall_counters *counters, uint64_t *values, uint64_t *timer)
{
	const volatile struct percall_page *page = counters->state.module.page;
	uint32_t sequence;
	bool good;

	do {
		sequence = page->sequence;
		*timer = percall_timer();
		good = true;
		for (unsigned int left = counters->counted; left;) {
			unsigned int i = percall_take_bit(&left);

			good &= read_slot(page, sequence, i, *timer, &values[i]);
		}
		percall_barrier();
	} while (page->sequence != sequence);

	for (unsigned int left = counters->state.module.in_ns; left;) {
		unsigned int i = percall_take_bit(&left);

		values[i] = percall_scale(values[i], counters->state.ns_per_tick);
	}
	return good ? 0 : -ENODATA;
}

const struct percall_source percall_module_source = {
	.kinds = PERCALL_BIT(PERCALL_EVENT_KINDS) - 1,
	.open = module_open,
	.close = module_close,
	.open_turn = module_open_turn,
	.settle = module_settle,
	.read = module_read,
};
