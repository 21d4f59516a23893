// SPDX-License-Identifier: MIT
/* What the exports of stacks share, and the simplest of them: folded stacks. */
#include "tools/export/export.h"
#include "tools/util/message.h"
#include "tools/util/sink.h"

#define MOST_FRAMES 2000000000ULL

bool export_stacks_fit(const struct view *view, GError **error)
{
	uint64_t frames = 0;

	for (uint32_t i = 0; i < view->nr_paths; i++)
		frames += view->paths[i]->depth + 1;
	return frames <= MOST_FRAMES || fail(error,
					     "the stacks have %" G_GUINT64_FORMAT
					     " frames in all, and this format is limited to %llu;\n"
					     "speedscope, callgrind and json have no limit",
					     frames, MOST_FRAMES);
}

/* What is added to a name that is not the only one, until it is. */
enum distinction {
	BY_SIGNATURE,
	BY_PLACE,
	BY_INDEX,
	DISTINCTIONS
};

static char *distinguish(struct view *view, uint32_t index, const char *label, enum distinction how)
{
	const struct profile_function *function = &view->profile->functions[index];
	g_autofree char *module = printable(view->profile->modules[function->module].name);

	if (how == BY_SIGNATURE)
		return *function->signature ? printable(view_name(view, view->functions[index]))
					    : g_strdup(label);
	if (how == BY_PLACE)
		return g_strdup_printf("%s [%s+0x%" G_GINT64_MODIFIER "x]", label, module,
				       function->address);
	return g_strdup_printf("%s [#%u]", label, index);
}

/* Returns whether any label was shared. */
static bool tell_apart(struct view *view, GPtrArray *labels, enum distinction how)
{
	bool any = false;
	g_autoptr(GHashTable) first = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree bool *shared = g_new0(bool, labels->len + 1);

	for (uint32_t i = 0; i < labels->len; i++) {
		bool *other =
			labels->pdata[i] ? g_hash_table_lookup(first, labels->pdata[i]) : NULL;

		if (other) {
			*other = true;
			shared[i] = true;
		} else if (labels->pdata[i]) {
			g_hash_table_insert(first, labels->pdata[i], &shared[i]);
		}
	}
	for (uint32_t i = 0; i < labels->len; i++) {
		g_autofree char *old = shared[i] ? labels->pdata[i] : NULL;

		if (old)
			labels->pdata[i] = distinguish(view, i, old, how);
		any |= shared[i];
	}
	return any;
}

static char *with_gaps(const struct view *view, const struct view_row *row, const char *label,
		       uint32_t gaps)
{
	GString *marked = g_string_new(label);

	for (uint32_t event = 0; event < view->profile->nr_events; event++) {
		g_autofree char *name = NULL;

		/* One that was not counted at all is left out of the export. */
		if (!(gaps >> event & 1) || view->profile->events[event].coverage <= 0)
			continue;
		name = printable(view->profile->events[event].name);
		g_string_append_printf(marked, " [%s %s counted]", name,
				       view_self_known(view, row, event) ? "partly" : "not");
	}
	return g_string_free(marked, false);
}

static void mark_gaps(const struct view *view, GPtrArray *labels, uint32_t events)
{
	for (uint32_t i = 0; i < labels->len; i++) {
		const struct view_row *row = view->functions[i];
		uint32_t gaps = row ? (row->lacks | row->self_missed) & events : 0;
		g_autofree char *old = gaps ? labels->pdata[i] : NULL;

		if (old)
			labels->pdata[i] = with_gaps(view, row, old, gaps);
	}
}

GPtrArray *export_labels(struct view *view, uint32_t events)
{
	GPtrArray *labels = g_ptr_array_new_full(view->profile->nr_functions, g_free);

	for (uint32_t i = 0; i < view->profile->nr_functions; i++) {
		const char *name = view->functions[i] ? view->profile->functions[i].name : NULL;

		g_ptr_array_add(labels, name ? printable(*name ? name : "?") : NULL);
	}
	for (enum distinction how = 0; how < DISTINCTIONS; how++)
		if (!tell_apart(view, labels, how))
			break;
	mark_gaps(view, labels, events);
	return labels;
}

/* The format has no escapes: ';' ends a frame, and a number after a space is a count. */
static void make_frame(char *label)
{
	char *space = strrchr(g_strdelimit(label, ";", ':'), ' ');

	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
}

void export_folded(struct view *view, struct measure measure, FILE *out)
{
	g_autofree size_t *ends = g_new(size_t, view->nr_paths + 1);
	g_autoptr(GPtrArray) labels = export_labels(view, measure_events(measure));
	g_autoptr(GString) stack = g_string_new(NULL);
	struct sink sink = { .file = out };

	for (uint32_t i = 0; i < labels->len; i++)
		if (labels->pdata[i])
			make_frame(labels->pdata[i]);

	for (const struct view_row *row = view->whole->child; row; row = view_next(row)) {
		uint64_t amount = measure_take(view->profile, &measure, row);

		g_string_truncate(stack, row->depth ? ends[row->depth - 1] : 0);
		if (row->depth)
			g_string_append_c(stack, ';');
		g_string_append(stack, labels->pdata[row->id]);
		ends[row->depth] = stack->len;
		if (!amount)
			continue;
		sink_bytes(&sink, stack->str, stack->len);
		sink_char(&sink, ' ');
		sink_number(&sink, amount);
		sink_char(&sink, '\n');
	}
	sink_flush(&sink);
}
