// SPDX-License-Identifier: MIT
/* Every name of an event that this machine knows, and the ones nearest to a misspelling. */
#include "tools/events/names.h"
#include "lib/set/machine.h"

#include <glob.h>
#include <perfmon/pfmlib.h>

#define SUGGESTIONS 3

typedef void visit_t(const char *name, const char *about, void *data);

const struct event_group event_groups[] = {
	{ "ipc", "cycles,instructions", "instructions per cycle" },
	{ "branch", "branches,branch-misses", "the share of branches that are mispredicted" },
	{ "cache", "cache-references,cache-misses", "the miss rate of the last-level cache" },
	{ "l1", "L1-dcache-loads,L1-dcache-load-misses", "the miss rate of the L1 data cache" },
	{ "llc", "LLC-loads,LLC-load-misses", "the miss rate of loads from the last-level cache" },
	{ "tlb", "dTLB-loads,dTLB-load-misses", "the miss rate of the data TLB" },
	{ "topdown", NULL, "issue slots: retiring, bad speculation, front end and back end" },
	{ "os", "voluntary-switches,involuntary-switches,page-faults",
	  "what the kernel did to the thread" },
	{},
};

char *event_group_members(const struct event_group *group)
{
	return group->events ? g_strdup(group->events) : topdown_members();
}

static void visit_sysfs(visit_t *visit, void *data)
{
	glob_t found;

	if (glob(PERCALL_PMU_FOLDER "/*/events/*", 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		g_auto(GStrv) parts =
			g_strsplit(found.gl_pathv[i] + sizeof(PERCALL_PMU_FOLDER), "/", 3);
		g_autofree char *name = g_strdup_printf("%s/%s/", parts[0], parts[2]);

		if (!strchr(parts[2], '.'))
			visit(name, NULL, data);
	}
	globfree(&found);
}

static void visit_cpu_event(int index, visit_t *visit, void *data)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_masks = false;

	if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		g_autofree char *name = NULL;

		if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		name = g_strdup_printf("%s:%s", event.name, mask.name);
		visit(name, mask.desc, data);
		has_masks = true;
	}
	if (!has_masks)
		visit(event.name, event.desc, data);
}

static void visit_cpu(visit_t *visit, void *data)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return;
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = pmu.first_event; index >= 0; index = pfm_get_event_next(index))
			visit_cpu_event(index, visit, data);
	}
}

void event_names_visit(enum event_family family, visit_t *visit, void *data)
{
	uint64_t config;
	char cache[32];

	switch (family) {
	case FAMILY_SHORT:
		for (const struct percall_name *known = percall_names; known->name; known++)
			visit(known->name, known->about, data);
		break;
	case FAMILY_CACHE:
		for (unsigned int i = 0; percall_cache_name(i, cache, &config); i++)
			visit(cache, NULL, data);
		break;
	case FAMILY_SYSFS:
		visit_sysfs(visit, data);
		break;
	case FAMILY_CPU:
		visit_cpu(visit, data);
		break;
	}
}

/* The letters to insert, delete or change to make @a into @b. Both are shorter than a name. */
static unsigned int edit_distance(const char *a, const char *b)
{
	unsigned int row[PERCALL_EVENT_NAME_SIZE], length = strlen(b);

	for (unsigned int j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		unsigned int diagonal = row[0]++;

		for (unsigned int j = 1; j <= length; j++) {
			unsigned int changed = diagonal + (*a != b[j - 1]);

			diagonal = row[j];
			row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

struct search {
	const char *wanted;
	unsigned int count;
	unsigned int distances[SUGGESTIONS + 1];
	char *names[SUGGESTIONS + 1];
};

static void consider(const char *name, const char *about G_GNUC_UNUSED, void *data)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);
	struct search *search = data;
	size_t length = strlen(search->wanted);
	unsigned int distance, at;

	if (strlen(name) >= PERCALL_EVENT_NAME_SIZE)
		return;
	distance = edit_distance(search->wanted, lower);
	if (length >= 3 && strstr(lower, search->wanted))
		distance = MIN(distance, 2);
	if (distance > MAX(length > 3 || strstr(lower, search->wanted) ? 2 : 1, length / 3))
		return;
	for (at = search->count; at && search->distances[at - 1] > distance; at--) {
		search->distances[at] = search->distances[at - 1];
		search->names[at] = search->names[at - 1];
	}
	search->distances[at] = distance;
	search->names[at] = g_strdup(name);
	if (search->count < SUGGESTIONS)
		search->count++;
	else
		g_clear_pointer(&search->names[SUGGESTIONS], g_free);
}

char *event_names_near(const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);
	struct search search = { .wanted = lower };
	char *text;

	for (enum event_family family = FAMILY_SHORT; family <= FAMILY_CPU; family++)
		event_names_visit(family, consider, &search);
	for (const struct event_group *group = event_groups; group->name; group++)
		consider(group->name, NULL, &search);
	text = search.count ? g_strjoinv(", ", search.names) : NULL;
	for (unsigned int i = 0; i < search.count; i++)
		g_free(search.names[i]);
	return text;
}
