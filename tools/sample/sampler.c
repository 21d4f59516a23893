// SPDX-License-Identifier: MIT
#include "tools/sample/sampler.h"

#include "tools/profile/profile.h"
#include "tools/sample/kernel.h"

#define DEFAULT_MAX_PATHS (1 << 20)
#define SWEEP_NS 250000000

/* After this long, what a process's memory holds says little about a sample. */
#define FRESH_NS 500000000

void sampler_read_jit(struct sampler *sampler, struct task *task, bool last)
{
	if (task->batch == sampler->batch && !last)
		return;
	task->batch = sampler->batch;
	jit_read(task->space.jit, last);
	sampler->bad_entries += jit_take_bad_entries(task->space.jit);
}

static void finish_task(void *data, struct task *task)
{
	const char *note = runtime_walker_note(task->space.walker);
	struct sampler *sampler = data;

	if (note)
		profile_note(sampler->names, "%s", note);
	sampler_read_jit(sampler, task, true);
	fold_finish(&sampler->folder, task);
}

struct sampler *sampler_new(GStrv events, struct filter *filter, uint32_t max_paths)
{
	struct sampler *sampler = g_new0(struct sampler, 1);

	sampler->names = profile_new();
	sampler->events = events;
	sampler->event_count = g_strv_length(events);
	sampler->leading = sampler->event_count > 1;
	sampler->unwinder = unwinder_new(sampler->names);
	sampler->chain.frames = g_array_new(false, false, sizeof(uint64_t));
	tasks_init(&sampler->tasks, finish_task, sampler);

	/* The last column is for time spent blocked. */
	folder_init(&sampler->folder, sampler->names, filter, sampler->event_count + 1,
		    max_paths ?: DEFAULT_MAX_PATHS);
	return sampler;
}

void sampler_free(struct sampler *sampler)
{
	tasks_clear(&sampler->tasks);
	folder_clear(&sampler->folder);
	unwinder_free(sampler->unwinder);
	g_clear_pointer(&sampler->kernel, kernel_symbols_free);
	g_array_unref(sampler->chain.frames);
	profile_free(sampler->names);
	g_strfreev(sampler->events);
	g_free(sampler);
}

void sampler_begin_batch(struct sampler *sampler)
{
	/*
	 * The sweep before this one came before the last batch, so what it found dead is drained.
	 */
	if (sampler->batch_ns - sampler->swept_ns >= SWEEP_NS) {
		tasks_sweep(&sampler->tasks, false);
		sampler->swept_ns = sample_clock_ns();
	}
	sampler->batch++;
	sampler->batch_ns = sample_clock_ns();
}

static void push(struct sampler *sampler, uint64_t function)
{
	g_array_append_val(sampler->chain.frames, function);
}

/* Returns true if the thread was in exec or exit. */
static bool push_kernel(struct sampler *sampler, const struct sample *sample)
{
	uint32_t previous = PROFILE_NONE;
	bool between_programs = false;

	for (size_t i = 0; sampler->kernel && i < sample->kernel_depth; i++) {
		uint32_t id =
			kernel_intern(sampler->kernel, sample->kernel[i] - (i > 0), sampler->names);

		between_programs |= kernel_replaces_program(sampler->names->functions[id].name);
		if (id != previous)
			push(sampler, id);
		previous = id;
	}
	return between_programs;
}

static void unwind_sample(struct sampler *sampler, struct task *task, const struct sample *sample)
{
	struct thread_state state = sample->state;
	struct chain *chain = &sampler->chain;
	unsigned int kernel_depth;
	bool between_programs;

	g_array_set_size(chain->frames, 0);
	between_programs = push_kernel(sampler, sample);
	kernel_depth = chain->frames->len;
	*chain = (struct chain){ .frames = chain->frames,
				 .whole = kernel_depth,
				 .leaf = PROFILE_NONE };
	if (sample->user == SAMPLE_NO_USER)
		return;
	if (sample->user == SAMPLE_FOREIGN) {
		profile_note(sampler->names, "The stacks of 32-bit programs are not unwound.");
		state = (struct thread_state){ .registers.pc = state.registers.pc };
	}
	state.tid = sample->tid;
	state.fresh = state.stack.bytes && sample_clock_ns() - sample->time_ns < FRESH_NS;
	unwind(sampler->unwinder, &task->space, &state, chain);
	if (!chain->whole && between_programs) {
		g_array_set_size(chain->frames, kernel_depth);
		chain->whole = true;
	}
}

void sampler_add(struct sampler *sampler, const struct sample *sample)
{
	struct task *task = tasks_get(&sampler->tasks, sample->pid);
	struct task_thread *thread = task_thread(task, sample->tid);
	struct chain *chain = &sampler->chain;
	struct stack stack = {
		.time_ns = sample->time_ns,
		.weight = sample->weight,
		.column = MIN(sample->event, sampler->event_count),
	};

	if (sample->origin && thread->origin && sample->origin != thread->origin)
		return;
	thread->origin = thread->origin ?: sample->origin;

	sampler->saw_runtime |= runtime_walker_active(task->space.walker);
	sampler_read_jit(sampler, task, false);
	fold_catch_up(&sampler->folder, task, sample->time_ns);
	unwind_sample(sampler, task, sample);
	if (!chain->whole && task->stale) {
		task->stale = false;
		space_refresh(&task->space);
		unwind_sample(sampler, task, sample);
	}
	if (!chain->whole)
		push(sampler, profile_synthetic(sampler->names, "[broken stack]"));
	if (sample->event == sampler->leading) {
		sampler->taken++;
		sampler->broken += !chain->whole;
		sampler->completed += chain->completed;
		if (chain->completed)
			sampler->completed_ns = sample_clock_ns();
		if (chain->leaf != PROFILE_NONE && !sample->kernel_depth)
			profile_add_pc(sampler->names, chain->leaf, chain->leaf_address, 1);
	}

	stack.slot = tasks_slot(&sampler->tasks, task, thread);
	stack.frames = (const uint64_t *)chain->frames->data;
	stack.depth = chain->frames->len;
	fold(&sampler->folder, task, &stack, chain->generated);
}
