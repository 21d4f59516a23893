// SPDX-License-Identifier: MIT
#include "tools/top/frame.h"
#include "tools/view/order.h"
#include "tools/view/advice.h"

#define LARGE_FUNCTIONS 10000
#define LARGE_PATHS 50000

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9 | 1ULL << 63;
}

/* FNV-1a, since 32 bits would collide among 100,000 names. */
static uint64_t mix_text(uint64_t hash, const char *text)
{
	uint64_t sum = 0xcbf29ce484222325;

	for (; *text; text++)
		sum = (sum ^ (unsigned char)*text) * 0x100000001b3;
	return mix(hash, sum);
}

uint64_t *frame_keys(const struct profile *profile)
{
	g_autofree uint64_t *modules = g_new(uint64_t, profile->nr_modules);
	uint64_t *keys = g_new(uint64_t, profile->nr_functions);

	for (uint32_t i = 0; i < profile->nr_modules; i++) {
		const struct profile_module *module = &profile->modules[i];

		modules[i] = mix_text(mix_text(0, module->name),
				      *module->build_id ? module->build_id : module->path);
	}
	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		const struct profile_function *function = &profile->functions[i];
		uint64_t key = mix(modules[function->module], function->address);

		keys[i] = mix_text(mix_text(key, function->name), function->signature);
	}
	return keys;
}

static uint64_t process_key(const struct profile *profile, uint32_t index)
{
	const struct profile_process *process = &profile->processes[index];

	/* A merged profile has no pids, and never changes. */
	return mix(mix(ROW_PROCESS, process->rank), process->pid ? process->pid : -(int64_t)index);
}

static uint64_t thread_key(const struct profile *profile, uint32_t index)
{
	const struct profile_thread *thread = &profile->threads[index];

	return mix(process_key(profile, thread->process), thread->key);
}

uint64_t frame_row_key(const struct frame *frame, const struct view_row *row, uint64_t parent)
{
	switch (row->kind) {
	case ROW_WHOLE:
		return mix(0, 1);
	case ROW_FUNCTION:
		return frame->keys[row->id];
	case ROW_PROCESS:
		return process_key(frame->profile, row->id);
	case ROW_THREAD:
		return thread_key(frame->profile, row->id);
	default:
		return mix(mix(parent, row->folded), frame->keys[row->id]);
	}
}

static bool *choose_threads(const struct profile *profile, uint64_t key)
{
	bool *chosen = g_new0(bool, profile->nr_threads + 1);

	for (uint32_t i = 0; i < profile->nr_threads; i++)
		chosen[i] = thread_key(profile, i) == key ||
			    process_key(profile, profile->threads[i].process) == key;
	return chosen;
}

/* In the order of view_functions(). */
static const double *values_of(struct frame *frame, const struct column *column)
{
	double *values = g_hash_table_lookup(frame->values, column);
	g_autoptr(GPtrArray) rows = NULL;

	if (values)
		return values;
	rows = view_functions(frame->view);
	values = g_new(double, rows->len + 1);
	for (unsigned int i = 0; i < rows->len; i++)
		values[i] = column_value(frame->view, column, rows->pdata[i]);
	g_hash_table_insert(frame->values, (void *)column, values);
	return values;
}

void frame_sort(struct frame *frame, const struct column *column, bool reverse)
{
	g_ptr_array_unref(frame->functions);
	frame->functions = view_functions(frame->view);
	if (column->unit == UNIT_TEXT)
		order_by_text(frame->view, column, reverse, frame->functions);
	else
		order_by_values(frame->view, values_of(frame, column), reverse, frame->functions);
}

bool frame_is_large(const struct frame *frame)
{
	return frame->functions->len > LARGE_FUNCTIONS || frame->profile->nr_paths > LARGE_PATHS;
}

void frame_prepare(struct frame *frame)
{
	static const char *const costly[] = { "p50", "p99", "max" };
	struct view *view = frame->view;

	for (size_t i = 0; i < G_N_ELEMENTS(costly); i++)
		if (column_find(view, costly[i], NULL))
			values_of(frame, column_find(view, costly[i], NULL));
	g_ptr_array_unref(view_callers(view, 0));
	g_ptr_array_unref(view_slow_calls(view, 0));
	g_ptr_array_unref(view_function_threads(view, 0));
	g_ptr_array_unref(view_bottom_up(view));
	g_ptr_array_unref(view_threads(view));
	g_ptr_array_unref(view_processes(view));
	profile_find_distribution(frame->profile, &(struct profile_distribution){});
	frame_find(frame, 0);
}

struct frame *frame_new(struct profile *profile, const struct wish *wish,
			const struct history *history)
{
	g_autofree bool *threads = wish->only ? choose_threads(profile, wish->only) : NULL;
	struct view_filter filter = { .threads = threads, .undisturbed = wish->undisturbed };
	struct frame *frame = g_atomic_rc_box_new0(struct frame);
	const struct column *sort;

	frame->profile = profile;
	frame->wish = *wish;
	frame->view = view_new(profile, &filter);
	frame->keys = frame_keys(profile);
	frame->values = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	frame->notes = advice_notes(profile);
	frame->functions = view_functions(frame->view);
	sort = column_find(frame->view, wish->sort, NULL);
	if (sort)
		frame_sort(frame, sort, wish->reverse);
	else
		*frame->wish.sort = '\0';

	if (history) {
		frame->sparklines = g_new(struct sparkline, profile->nr_functions + 1);
		for (uint32_t i = 0; i < profile->nr_functions; i++)
			history_get(history, frame->keys[i], &frame->sparklines[i]);
	}
	return frame;
}

struct frame *frame_ref(struct frame *frame)
{
	return g_atomic_rc_box_acquire(frame);
}

static void frame_clear(void *data)
{
	struct frame *frame = data;

	g_clear_pointer(&frame->by_key, g_hash_table_unref);
	g_ptr_array_unref(frame->functions);
	g_ptr_array_unref(frame->notes);
	g_hash_table_unref(frame->values);
	g_free(frame->sparklines);
	g_free(frame->keys);
	view_free(frame->view);
	if (frame->owns_profile)
		profile_free(frame->profile);
}

void frame_unref(struct frame *frame)
{
	g_atomic_rc_box_release_full(frame, frame_clear);
}

uint32_t frame_find(struct frame *frame, uint64_t key)
{
	const uint64_t *found;

	if (!frame->by_key) {
		frame->by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
		for (uint32_t i = 0; i < frame->profile->nr_functions; i++)
			g_hash_table_add(frame->by_key, &frame->keys[i]);
	}
	found = g_hash_table_lookup(frame->by_key, &key);
	return found ? (uint32_t)(found - frame->keys) : PROFILE_NONE;
}
