// SPDX-License-Identifier: MIT
/* Finding and adding a profile's entries. */
#include "tools/profile/internal.h"
#include "tools/util/index.h"

/* Keeps a slot's key apart from every tid. */
#define SLOT_KEY (1ULL << 32)
#define POOL_KEY (1ULL << 33)

const char *const profile_mode_names[] = { "auto", "exact", "sample", NULL };
const char *const profile_end_names[] = { "running",  "detached",  "exited",
					  "signaled", "cut_short", NULL };
const char *const profile_cause_names[] = { "preempted", "fault", "interrupt", NULL };

struct profile_lookup {
	GStringChunk *strings;
	struct index notes, modules, functions, processes, threads, paths, distributions, pcs;
	uint32_t likely_path;
	GHashTable *pooled_tids;
};

struct profile *profile_new(void)
{
	struct profile *profile = g_new(struct profile, 1);

	*profile = (struct profile){
		.source = "",
		.tick_step = 1,
		.nr_events = 1,
		.events[PROFILE_TICKS] = { .name = "ticks", .coverage = 1 },
		.command = "",
		.host = "",
		.rank = PROFILE_NO_RANK,
		.sample_event = "",
		.lookup = g_new0(struct profile_lookup, 1),
	};
	profile->lookup->strings = g_string_chunk_new(16384);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	g_string_chunk_free(profile->lookup->strings);
	index_clear(&profile->lookup->notes);
	index_clear(&profile->lookup->modules);
	index_clear(&profile->lookup->functions);
	index_clear(&profile->lookup->processes);
	index_clear(&profile->lookup->threads);
	index_clear(&profile->lookup->paths);
	index_clear(&profile->lookup->distributions);
	index_clear(&profile->lookup->pcs);
	g_clear_pointer(&profile->lookup->pooled_tids, g_hash_table_unref);
	g_free(profile->lookup);

	for (uint32_t i = 0; i < profile->nr_distributions; i++)
		histogram_clear(&profile->distributions[i].histogram);
	g_free(profile->spreads);
	g_free(profile->notes);
	g_free(profile->modules);
	g_free(profile->functions);
	g_free(profile->processes);
	g_free(profile->threads);
	g_free(profile->paths);
	g_free(profile->costs);
	g_free(profile->distributions);
	g_free(profile->slow_calls);
	g_free(profile->pcs);
	g_free(profile->spans);
	g_free(profile);
}

const char *profile_string(struct profile *profile, const char *text)
{
	return text && *text ? g_string_chunk_insert_const(profile->lookup->strings, text) : "";
}

/*
 * Defines find_NAME(), from hash_NAME() and same_NAME(). An index catches up with its array only
 * when it is searched, so a profile that is loaded just to be read never pays for one.
 */
#define DEFINE_FIND(name, array)                                                             \
	static inline bool matches_##name(const void *profile, uint32_t at, const void *key) \
	{                                                                                    \
		return same_##name(&((const struct profile *)profile)->array[at], key);      \
	}                                                                                    \
	static inline uint32_t find_##name(const struct profile *profile, const void *key)   \
	{                                                                                    \
		struct index *index = &profile->lookup->array;                               \
                                                                                             \
		while (index->count < profile->nr_##array)                                   \
			index_append(index, hash_##name(&profile->array[index->count]));     \
		return index_find(index, hash_##name(key), matches_##name, profile, key);    \
	}

static uint32_t hash_note(const char *const *note)
{
	return index_hash(g_str_hash(*note), 0);
}

static bool same_note(const char *const *a, const char *const *b)
{
	return !strcmp(*a, *b);
}

DEFINE_FIND(note, notes)

void profile_note(struct profile *profile, const char *format, ...)
{
	g_autofree char *note = NULL;
	va_list args;

	va_start(args, format);
	note = g_strdup_vprintf(format, args);
	va_end(args);
	if (find_note(profile, &note) == PROFILE_NONE)
		*PROFILE_APPEND(profile, notes) = profile_string(profile, note);
}

uint32_t profile_find_event(const struct profile *profile, const char *name)
{
	for (uint32_t event = 0; event < profile->nr_events; event++)
		if (!g_ascii_strcasecmp(profile->events[event].name, name))
			return event;
	return PROFILE_NONE;
}

uint32_t profile_event(struct profile *profile, const char *name)
{
	uint32_t event = profile_find_event(profile, name);
	struct profile_cost *costs = NULL;

	if (event != PROFILE_NONE || profile->nr_events == PROFILE_MAX_EVENTS)
		return event;

	event = profile->nr_events;
	for (uint32_t path = 0; path < profile->nr_paths; path++) {
		costs = array_extend(costs, path, (event + 1) * sizeof(*costs));
		memcpy(costs + (size_t)path * (event + 1), profile_costs(profile, path),
		       event * sizeof(*costs));
	}
	g_free(profile->costs);
	profile->costs = costs;
	profile->events[profile->nr_events++] =
		(struct profile_event){ .name = profile_string(profile, name), .coverage = 1 };
	return event;
}

static uint32_t hash_module(const struct profile_module *module)
{
	return index_hash(g_str_hash(module->name), 0);
}

static bool same_module(const struct profile_module *a, const struct profile_module *b)
{
	return !strcmp(a->name, b->name) && !strcmp(a->build_id, b->build_id) &&
	       (*a->build_id || !strcmp(a->path, b->path));
}

DEFINE_FIND(module, modules)

uint32_t profile_module(struct profile *profile, const char *path, const char *build_id)
{
	struct profile_module key = { .path = path ?: "", .build_id = build_id ?: "" };
	uint32_t module;

	key.name = basename(key.path);
	module = find_module(profile, &key);
	if (module != PROFILE_NONE)
		return module;
	*PROFILE_APPEND(profile, modules) = (struct profile_module){
		.path = profile_string(profile, key.path),
		.name = profile_string(profile, key.name),
		.build_id = profile_string(profile, key.build_id),
	};
	return profile->nr_modules - 1;
}

static uint32_t hash_function(const struct profile_function *function)
{
	uint64_t name = function->address ?: g_str_hash(function->name);

	return index_hash(name, function->module);
}

static bool same_function(const struct profile_function *a, const struct profile_function *b)
{
	return a->module == b->module && a->address == b->address && !strcmp(a->name, b->name) &&
	       !strcmp(a->signature, b->signature);
}

DEFINE_FIND(function, functions)

uint32_t profile_function(struct profile *profile, uint32_t module, const char *name,
			  const char *signature, uint64_t address)
{
	struct profile_function key = {
		.name = name,
		.signature = signature ?: "",
		.file = "",
		.skip_reason = "",
		.address = address,
		.module = module,
	};
	uint32_t function = find_function(profile, &key);

	if (function != PROFILE_NONE)
		return function;
	/* Names hardly repeat, so they are not worth looking up. */
	key.name = g_string_chunk_insert(profile->lookup->strings, name);
	key.signature = profile_string(profile, signature);
	*PROFILE_APPEND(profile, functions) = key;
	return profile->nr_functions - 1;
}

uint32_t profile_find_function(const struct profile *profile, const struct profile *other,
			       uint32_t function_of_other)
{
	struct profile_function key = other->functions[function_of_other];

	key.module = find_module(profile, &other->modules[key.module]);
	return find_function(profile, &key);
}

char *profile_full_name(const struct profile_function *function)
{
	bool joined = !*function->signature || *function->signature == '(';

	return g_strconcat(function->name, joined ? "" : " ", function->signature, NULL);
}

uint32_t profile_synthetic(struct profile *profile, const char *name)
{
	uint32_t function =
		profile_function(profile, profile_module(profile, "", ""), name, NULL, 0);

	profile->functions[function].flags |= FUNCTION_SYNTHETIC;
	return function;
}

static uint32_t hash_process(const struct profile_process *process)
{
	return index_hash(process->pid, 0);
}

static bool same_process(const struct profile_process *a, const struct profile_process *b)
{
	return a->pid == b->pid;
}

DEFINE_FIND(process, processes)

uint32_t profile_find_process(const struct profile *profile, const struct profile_process *key)
{
	return find_process(profile, key);
}

uint32_t profile_process(struct profile *profile, int32_t pid, const char *command)
{
	struct profile_process key = { .command = "", .pid = pid, .rank = PROFILE_NO_RANK };
	uint32_t process = find_process(profile, &key);

	if (process == PROFILE_NONE) {
		process = profile->nr_processes;
		*PROFILE_APPEND(profile, processes) = key;
	}
	if (command)
		profile->processes[process].command = profile_string(profile, command);
	return process;
}

static uint32_t hash_thread(const struct profile_thread *thread)
{
	return index_hash(thread->key, thread->process);
}

static bool same_thread(const struct profile_thread *a, const struct profile_thread *b)
{
	return a->process == b->process && a->key == b->key;
}

DEFINE_FIND(thread, threads)

uint32_t profile_find_thread(const struct profile *profile, const struct profile_thread *key)
{
	return find_thread(profile, key);
}

static void count_pooled(struct profile *profile, int32_t tid)
{
	struct profile_lookup *lookup = profile->lookup;

	if (!lookup->pooled_tids)
		lookup->pooled_tids = g_hash_table_new(NULL, NULL);
	profile->nr_pooled += tid && g_hash_table_add(lookup->pooled_tids, GINT_TO_POINTER(tid));
}

uint32_t profile_keyed_thread(struct profile *profile, uint32_t process, uint64_t key, int32_t tid,
			      const char *name)
{
	struct profile_thread wanted = { .name = "", .key = key, .process = process };
	uint32_t thread;

	if (profile->pooled) {
		count_pooled(profile, tid);
		wanted.key = POOL_KEY;
		tid = 0;
		name = "all threads";
	}
	thread = find_thread(profile, &wanted);
	if (thread == PROFILE_NONE) {
		thread = profile->nr_threads;
		*PROFILE_APPEND(profile, threads) = wanted;
	}
	profile->threads[thread].tid = tid;
	if (name)
		profile->threads[thread].name = profile_string(profile, name);
	return thread;
}

uint32_t profile_thread(struct profile *profile, uint32_t process, int32_t tid, const char *name)
{
	return profile_keyed_thread(profile, process, (uint32_t)tid, tid, name);
}

uint32_t profile_thread_slot(struct profile *profile, uint32_t process, uint32_t slot, int32_t tid,
			     const char *name)
{
	return profile_keyed_thread(profile, process, SLOT_KEY | slot, tid, name);
}

static uint32_t hash_path(const struct profile_path *path)
{
	return index_hash((uint64_t)path->parent << 32 | path->function, path->thread);
}

static bool same_path(const struct profile_path *a, const struct profile_path *b)
{
	return a->parent == b->parent && a->function == b->function && a->thread == b->thread &&
	       a->folded == b->folded;
}

DEFINE_FIND(path, paths)

/* Runs of one program meet their paths in much the same order, which spares most lookups. */
uint32_t profile_find_path(const struct profile *profile, const struct profile_path *key)
{
	uint32_t path = profile->lookup->likely_path;

	if (path >= profile->nr_paths || !same_path(&profile->paths[path], key))
		path = find_path(profile, key);
	if (path != PROFILE_NONE)
		profile->lookup->likely_path = path + 1;
	return path;
}

static uint32_t intern_path(struct profile *profile, uint32_t thread, uint32_t parent,
			    uint32_t function, bool folded)
{
	struct profile_path key = {
		.parent = parent, .function = function, .thread = thread, .folded = folded
	};
	uint32_t path = profile_find_path(profile, &key);

	if (path != PROFILE_NONE)
		return path;
	*profile_append_path(profile) = key;
	return profile->nr_paths - 1;
}

uint32_t profile_path(struct profile *profile, uint32_t thread, uint32_t parent, uint32_t function)
{
	return intern_path(profile, thread, parent, function, false);
}

uint32_t profile_folded_path(struct profile *profile, uint32_t thread, uint32_t parent,
			     uint32_t function)
{
	return intern_path(profile, thread, parent, function, true);
}

uint32_t profile_merged_root(struct profile *profile, uint32_t thread)
{
	profile->capped = true;
	return profile_path(profile, thread, PROFILE_NONE,
			    profile_synthetic(profile, "[merged paths]"));
}

static uint32_t hash_distribution(const struct profile_distribution *distribution)
{
	return index_hash((uint64_t)distribution->thread << 32 | distribution->function,
			  distribution->series);
}

static bool same_distribution(const struct profile_distribution *a,
			      const struct profile_distribution *b)
{
	return a->thread == b->thread && a->function == b->function && a->series == b->series;
}

DEFINE_FIND(distribution, distributions)

uint32_t profile_find_distribution(const struct profile *profile,
				   const struct profile_distribution *key)
{
	return find_distribution(profile, key);
}

struct histogram *profile_histogram(struct profile *profile, uint32_t thread, uint32_t function,
				    uint32_t series)
{
	struct profile_distribution key = { .thread = thread,
					    .function = function,
					    .series = series };
	uint32_t distribution = find_distribution(profile, &key);

	if (distribution == PROFILE_NONE) {
		distribution = profile->nr_distributions;
		*PROFILE_APPEND(profile, distributions) = key;
	}
	return &profile->distributions[distribution].histogram;
}

static uint32_t hash_pc(const struct profile_pc *pc)
{
	return index_hash(pc->address, pc->function);
}

static bool same_pc(const struct profile_pc *a, const struct profile_pc *b)
{
	return a->function == b->function && a->address == b->address;
}

DEFINE_FIND(pc, pcs)

uint32_t profile_find_pc(const struct profile *profile, const struct profile_pc *key)
{
	return find_pc(profile, key);
}

void profile_add_pc(struct profile *profile, uint32_t function, uint64_t address, uint64_t samples)
{
	struct profile_pc key = { .function = function, .address = address, .samples = samples };
	uint32_t pc = find_pc(profile, &key);

	if (pc == PROFILE_NONE)
		*PROFILE_APPEND(profile, pcs) = key;
	else
		profile->pcs[pc].samples += samples;
}

void profile_add_slow_call(struct profile *profile, const struct profile_slow_call *call)
{
	*PROFILE_APPEND(profile, slow_calls) = *call;
}

void profile_add_span(struct profile *profile, const struct profile_span *span)
{
	*PROFILE_APPEND(profile, spans) = *span;
}
