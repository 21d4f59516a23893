// SPDX-License-Identifier: MIT
/* Copies the sampler's tree into a profile. */
#include <inttypes.h>

#include "tools/profile/profile.h"
#include "tools/sample/sampler.h"

/* @functions and @threads hold what each of ours became in @profile, plus one. */
struct export {
	struct sampler *sampler;
	struct profile *profile;
	uint32_t events[PROFILE_MAX_EVENTS];
	GArray *functions;
	uint32_t *threads;
};

static uint32_t export_function(struct export *export, uint32_t id)
{
	const struct profile *names = export->sampler->names;
	struct profile *profile = export->profile;
	uint32_t *known;

	id = fold_function(&export->sampler->folder, id);
	if (id >= export->functions->len)
		g_array_set_size(export->functions, names->nr_functions);
	known = &g_array_index(export->functions, uint32_t, id);
	if (!*known) {
		const struct profile_function *ours = &names->functions[id];
		const struct profile_module *module = &names->modules[ours->module];
		struct profile_function *theirs;

		*known = 1 +
			 profile_function(profile,
					  profile_module(profile, module->path, module->build_id),
					  ours->name, ours->signature, ours->address);
		theirs = &profile->functions[*known - 1];
		theirs->file = profile_string(profile, ours->file);
		theirs->line = ours->line;
		theirs->size = ours->size;
		theirs->flags |= ours->flags | FUNCTION_ESTIMATED | FUNCTION_CALLS_UNKNOWN;
	}
	return *known - 1;
}

static uint32_t export_node(struct export *export, const struct node *node, const uint32_t *paths)
{
	uint32_t parent = PROFILE_NONE, slot = node->parent & ~NODE_FLAG, thread, function;
	struct profile *profile = export->profile;

	if (node->parent & NODE_FLAG) {
		if (!export->threads[slot])
			export->threads[slot] =
				1 + ledger_intern(&export->sampler->tasks.ledger, slot, profile);
		thread = export->threads[slot] - 1;
	} else {
		parent = paths[node->parent];
		thread = profile->paths[parent].thread;
	}
	if (node->function == NODE_MERGED)
		return profile_merged_root(profile, thread);

	function = export_function(export, node->function & ~NODE_FLAG);
	if (node->function & NODE_FLAG)
		return profile_folded_path(profile, thread, parent, function);

	/* Addresses that were named late may turn out to be one function. */
	if (node->function & FUNCTION_UNNAMED && parent != PROFILE_NONE &&
	    profile->paths[parent].function == function) {
		profile_folded_path(profile, thread, parent, function);
		return parent;
	}
	return profile_path(profile, thread, parent, function);
}

static void export_tree(struct export *export, const struct tree *tree)
{
	g_autofree uint32_t *paths = g_new0(uint32_t, tree->count);
	const struct sampler *sampler = export->sampler;
	struct profile *profile = export->profile;

	for (uint32_t i = 0; i < tree->count; i++) {
		const struct tally *tallies = tree->tallies + (size_t)i * tree->columns;

		paths[i] = export_node(export, &tree->nodes[i], paths);
		profile->paths[paths[i]].samples += tallies[sampler->leading].count;
		profile->paths[paths[i]].off_cpu_ns += tallies[sampler->event_count].weight;
		for (uint32_t event = 0; event < sampler->event_count; event++) {
			struct profile_cost *cost =
				&profile_costs(profile, paths[i])[export->events[event]];
			double scale = event == PROFILE_TICKS ? profile->tick_hz / 1e9 : 1;

			cost->self += tallies[event].weight * scale;
			cost->variance += tallies[event].squares * scale * scale;
		}
	}
}

static void export_waiting(struct export *export)
{
	struct sampler *sampler = export->sampler;
	GHashTableIter each;
	struct task *task;
	struct tree tree;

	tree_init(&tree, sampler->folder.tree.columns, sampler->folder.tree.limit);
	g_hash_table_iter_init(&each, sampler->tasks.by_pid);
	while (g_hash_table_iter_next(&each, NULL, (void **)&task)) {
		const char *note = runtime_walker_note(task->space.walker);

		if (note)
			profile_note(export->profile, "%s", note);
		sampler_read_jit(sampler, task, false);
		fold_catch_up(&sampler->folder, task, 0);
		fold_preview(&sampler->folder, task, &tree);
	}
	export_tree(export, &tree);
	tree_clear(&tree);
}

static void export_notes(const struct sampler *sampler, struct profile *profile)
{
	for (uint32_t i = 0; i < sampler->names->nr_notes; i++)
		profile_note(profile, "%s", sampler->names->notes[i]);
	if (sampler->completed > sampler->taken / 100 + 1)
		profile_note(
			profile,
			"The outer frames of %" PRIu64
			" samples lay beyond what can be copied, and were read a moment later.",
			sampler->completed);
	if (sampler->bad_entries)
		profile_note(profile,
			     "Malformed entries of a jitdump or perf map were left out: %" PRIu64
			     ".",
			     sampler->bad_entries);
}

void sampler_export(struct sampler *sampler, struct profile *profile)
{
	g_autoptr(GArray) functions = g_array_new(false, true, sizeof(uint32_t));
	g_autofree uint32_t *threads = g_new0(uint32_t, sampler->tasks.ledger.slots->len);
	struct export export = {
		.sampler = sampler, .profile = profile, .functions = functions, .threads = threads
	};

	for (uint32_t i = 0; i < sampler->event_count; i++)
		export.events[i] = profile_event(profile, sampler->events[i]);
	export_waiting(&export);
	export_tree(&export, &sampler->folder.tree);
	for (uint32_t i = 0; i < sampler->names->nr_pcs; i++) {
		const struct profile_pc *pc = &sampler->names->pcs[i];

		profile_add_pc(profile, export_function(&export, pc->function), pc->address,
			       pc->samples);
	}
	export_notes(sampler, profile);
	profile->sample_event =
		profile_string(profile, sampler->leading ? sampler->events[sampler->leading] : "");
	profile->samples_lost += sampler->lost;
	profile->samples_broken += sampler->broken;
}
