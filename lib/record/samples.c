// SPDX-License-Identifier: MIT
#include "lib/record/samples.h"
#include "lib/record/call.h"
#include "lib/record/memory.h"
#include "lib/record/process.h"
#include "lib/record/sampler.h"
#include "lib/record/tree.h"

#define RANGES_PER_LINK 255 /* with its head, one page */
#define MARKED_FRAMES 256
#define PC_TRIES 8

extern const char __start_percall_timing[] __attribute__((visibility("hidden")));
extern const char __stop_percall_timing[] __attribute__((visibility("hidden")));

/* The ranges of probes, in a chain that only grows. One thread at a time adds to it. */
static struct probe_ranges {
	struct probe_ranges *next;
	size_t count;
	struct {
		uintptr_t start, end;
	} ranges[RANGES_PER_LINK];
} probe_ranges;

static uintptr_t (*origin_of)(uintptr_t address);

void percall_record_probe_range(uintptr_t start, uintptr_t end)
{
	struct probe_ranges *link = &probe_ranges;

	while (link && link->count == RANGES_PER_LINK) {
		if (!link->next)
			__atomic_store_n(&link->next, percall_memory_map(sizeof(*link)),
					 __ATOMIC_RELEASE);
		link = link->next;
	}
	if (!link) {
		percall_process_trouble(SEGMENT_UNKNOWN_PROBES);
		return;
	}
	link->ranges[link->count].start = start;
	link->ranges[link->count].end = end;
	__atomic_store_n(&link->count, link->count + 1, __ATOMIC_RELEASE);
}

void percall_record_probe_origin(uintptr_t (*origin)(uintptr_t address))
{
	origin_of = origin;
}

static bool within(uintptr_t address, uintptr_t start, uintptr_t end)
{
	return address >= start && address < end;
}

static bool is_probe(uintptr_t address)
{
	for (const struct probe_ranges *link = &probe_ranges; link; link = link->next)
		for (size_t i = __atomic_load_n(&link->count, __ATOMIC_ACQUIRE); i--;)
			if (within(address, link->ranges[i].start, link->ranges[i].end))
				return true;
	return within(address, (uintptr_t)__start_percall_probes, (uintptr_t)__stop_percall_probes);
}

/* Whether the code at @address in @module is the linker's stub that jumps to a probe. */
static bool is_stub_of_probe(const struct segment_module *module, uintptr_t address)
{
#ifdef __x86_64__
	const uint8_t *code = (const uint8_t *)address;
	int32_t distance;
	uintptr_t slot;

	/* Stubs start at multiples of 8, and all of one lies in one page. */
	if (address % 8 == 0 && code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e)
		code += 4; /* endbr64 */
	if (address % 4 || (uintptr_t)code % 16 > 8)
		return false;
	code += code[0] == 0xf2; /* bnd */
	if (code[0] != 0xff || code[1] != 0x25)
		return false;
	memory_copy(&distance, code + 2, sizeof(distance));
	slot = (uintptr_t)code + 6 + distance;
	return slot % 8 == 0 && within(slot, module->start, module->end) &&
	       is_probe(*(const uintptr_t *)slot);
#else
	(void)module;
	(void)address;
	return false;
#endif
}

/* Counts a sample in a table of @size entries, unless it is too crowded. */
static bool try_pc(struct segment_pc *table, uint32_t size, uint32_t module, uintptr_t address)
{
	uint32_t hash = address * 0x9e3779b97f4a7c15 >> 32;

	for (unsigned int try = 0; try < PC_TRIES; try++) {
		struct segment_pc *pc = &table[(hash + try) & (size - 1)];
		uint64_t there = 0;

		if (__atomic_compare_exchange_n(&pc->address, &there, address, false,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED))
			pc->module = module;
		else if (there != address || pc->module != module)
			continue;
		__atomic_fetch_add(&pc->samples, 1, __ATOMIC_RELAXED);
		return true;
	}
	return false;
}

static void add_pc(struct record_thread *thread, uint32_t module, uintptr_t address)
{
	struct segment_header *header = thread->header;

	for (unsigned int i = 0; i < SEGMENT_PC_TABLES; i++) {
		uint32_t size = segment_pcs(i);

		if (!percall_memory_once(header, &header->pcs[i], size * sizeof(struct segment_pc)))
			break;
		if (try_pc(segment_at(thread, header->pcs[i]), size, module, address))
			return;
	}
	__atomic_fetch_add(&header->lost_samples, 1, __ATOMIC_RELAXED);
}

/* Counts samples once for each function that is open, for percall_policy_correct(). */
static void mark_functions(struct record_thread *thread, uint32_t samples, uint32_t in_probes)
{
	const struct record_frame *frame = thread->hot.top;
	uint32_t mark = ++thread->pace.mark;

	for (int i = 0; i < MARKED_FRAMES && frame != thread->stack->frames; i++, frame--) {
		struct segment_policy *policy = &function_of(thread, frame->context)->policy;

		if (policy->mark == mark || policy->samples > INT32_MAX)
			continue;
		policy->mark = mark;
		policy->samples += samples;
		policy->probe_samples += in_probes;
	}
}

/* Starts timing the open calls that were not chosen, as if from @back ticks ago. */
static void time_late(struct record_thread *thread, int64_t back)
{
	struct record_frame since = {
		.start = thread->clocks.slots[0].now - back,
		.local = thread->clocks.slots[0].local - back,
		.calls = thread->clocks.calls,
		.off_cpu = thread->clocks.off_cpu,
		.timer = thread->tree->timer - back,
	};
	const struct record_frame *inner = NULL;

	memory_copy(since.causes, thread->pace.causes, sizeof(since.causes));
	for (struct record_frame *frame = thread->hot.top; frame != thread->stack->frames;
	     frame--) {
		const struct record_frame *from = inner ? inner : &since;

		if (frame->sp & RECORD_TIMED) {
			if (frame->all_timed)
				break;
		} else {
			/* It began before the call inside it, and since the read before that. */
			frame->start = from->start;
			frame->local = from->local;
			frame->calls = from->calls;
			frame->off_cpu = from->off_cpu;
			frame->timer = from->timer;
			memory_copy(frame->causes, from->causes, sizeof(frame->causes));
			if (thread->hot.many && inner)
				memory_copy(stack_events(thread, frame),
					    stack_events(thread, inner),
					    thread->slots * sizeof(struct record_clock));
			else if (thread->hot.many)
				percall_call_start_events(thread, frame);
			frame->kind = CALL_LATE;
			frame->sp |= RECORD_TIMED;
		}
		frame->all_timed = true;
		inner = frame;
	}
}

static uint32_t running_module(struct record_thread *thread, uintptr_t address)
{
	const struct segment_node *node = thread->hot.top->context;
	uint32_t offset = node->function ? function_of(thread, node)->module : 0;
	const struct segment_module *module = segment_at(thread, offset);

	return offset && !module->unloaded && within(address, module->start, module->end) ? offset
											  : 0;
}

enum whose {
	PROGRAMS,
	PROBES,
	TIMINGS
};

/* Whose code the sample hit. Leaves in it the program's address, and in *@module its module. */
static enum whose classify(struct record_thread *thread, struct record_sample *sample,
			   uint32_t *module)
{
	if (origin_of && is_probe(sample->address))
		sample->address = origin_of(sample->address) ?: sample->address;
	*module = running_module(thread, sample->address);
	if (thread->busy_since_calm || within(sample->address, (uintptr_t)__start_percall_timing,
					      (uintptr_t)__stop_percall_timing))
		return TIMINGS;
	if (is_probe(sample->address) ||
	    (*module && is_stub_of_probe(segment_at(thread, *module), sample->address)))
		return PROBES;
	return PROGRAMS;
}

static void take_overflow(struct record_thread *thread, const struct record_sample *sample,
			  enum whose whose)
{
	if (whose == PROBES)
		thread->tree->overflows[sample->event].probes += sample->count;
	else if (whose == PROGRAMS)
		figures_or_anchors(thread, thread->hot.top->context)->sums[sample->event].sampled +=
			sample->count;
}

static void charge_ticks(struct record_thread *thread, const uint32_t *counts, uint64_t passed)
{
	uint32_t own = counts[PROGRAMS], all = own + counts[PROBES] + counts[TIMINGS];
	uint64_t period = thread->sampler.period,
		 each = period - (all ? percall_sampler_cost(thread) : 0);
	uint64_t ticks = own * each, cost = all * thread->sampler.cost;
	struct segment_figures *figures;

	if (passed > (all + 2) * period) {
		/*
		 * Samples are missing. If the sampler works, held them all, and reaches into the
		 * kernel, then the whole machine stood still. Otherwise the stretch was the
		 * program's.
		 */
		if (thread->sampler.dropped)
			cost = passed / period * thread->sampler.cost;
		if (all && thread->sampler.ring && !thread->sampler.dropped &&
		    !(thread->tree->flags & TREE_USER_SAMPLES)) {
			percall_clock_take_off(thread, passed - all * period);
			passed = all * period;
		} else {
			ticks = passed - cost;
		}
	}
	if (!all && !ticks)
		return;
	/* That is a median. A sample that cost less must not eat into other calls. */
	if (cost > passed)
		cost = passed;
	clock_add(thread, 0, -cost);
	thread->tree->overhead += cost;
	thread->samples++;
	figures =
		own ? figures_or_anchors(thread, thread->hot.top->context) : thread->anchor_figures;
	figures->samples += own;
	if (!thread->sampling)
		return;

	figures->sums[0].sampled += ticks;
	if (counts[PROBES])
		figures_or_anchors(thread, thread->hot.top->context)->sums[0].sampled +=
			samples_hidden_work(counts[PROBES] * each);
	thread->tree->sampled_probes += counts[PROBES] * each;
	thread->tree->sampled_ticks += ticks + counts[PROBES] * each;
	if (own + counts[PROBES])
		mark_functions(thread, own + counts[PROBES], counts[PROBES]);
	if (own)
		time_late(thread, passed - cost);
}

void percall_samples_take(struct record_thread *thread, uint64_t passed)
{
	uint32_t counts[TIMINGS + 1] = {}, module;
	struct record_sample sample;

	while (percall_sampler_next(thread, &sample)) {
		enum whose whose = classify(thread, &sample, &module);

		if (sample.event) {
			take_overflow(thread, &sample, whose);
			continue;
		}
		counts[whose]++;
		if (whose == PROGRAMS && module)
			add_pc(thread, module, sample.address);
	}
	charge_ticks(thread, counts, passed);
	thread->sampler.dropped = false;
}

void percall_samples_discard(struct record_thread *thread)
{
	struct record_sample sample;

	while (percall_sampler_next(thread, &sample))
		continue;
}
