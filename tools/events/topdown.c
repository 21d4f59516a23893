// SPDX-License-Identifier: MIT
/*
 * The events of top-down level 1. They get the same names on every CPU, so that a profile's
 * derived columns need nothing but those names. All are for ordinary counters, which, unlike
 * Intel's PERF_METRICS register, can be read around a single call.
 */
#include "lib/counter/sys.h"
#include "tools/events/names.h"

#define RECIPE_EVENTS 5

struct recipe {
	bool (*applies)(void);
	struct {
		const char *name;
		const char *encoding;
	} events[RECIPE_EVENTS];
};

#ifdef __x86_64__

static bool is_ice_lake_or_later(void)
{
	return sysfs_core_has("slots");
}

static bool is_sandy_bridge_to_skylake(void)
{
	struct percall_event event;

	return !percall_pfm_encode("UOPS_RETIRED:RETIRE_SLOTS", &event) &&
	       !percall_pfm_encode("INT_MISC:RECOVERY_CYCLES", &event);
}

/* Version 2 of AMD's performance monitoring came with Zen 4, as did these events. */
static bool is_zen_4_or_later(void)
{
	return percall_cpuid(0x80000022).eax & 1;
}

static const struct recipe recipes[] = {
	{ is_ice_lake_or_later,
	  {
		  { "slots-total", "r01a4" },	 /* TOPDOWN.SLOTS_P */
		  { "slots-retired", "r02c2" },	 /* UOPS_RETIRED.SLOTS */
		  { "slots-frontend", "r019c" }, /* IDQ_UOPS_NOT_DELIVERED.CORE */
		  { "slots-backend", "r02a4" },	 /* TOPDOWN.BACKEND_BOUND_SLOTS */
	  } },
	{ is_sandy_bridge_to_skylake,
	  {
		  { "slots-cycles", "cycles" },
		  { "slots-issued", "UOPS_ISSUED:ANY" },
		  { "slots-retired", "UOPS_RETIRED:RETIRE_SLOTS" },
		  { "slots-frontend", "IDQ_UOPS_NOT_DELIVERED:CORE" },
		  { "slots-recovery", "INT_MISC:RECOVERY_CYCLES" },
	  } },
	{ is_zen_4_or_later,
	  {
		  { "slots-issued", "r07aa" },	      /* de_src_op_disp.all */
		  { "slots-retired", "r00c1" },	      /* ex_ret_ops */
		  { "slots-frontend", "r1000001a0" }, /* de_no_dispatch_per_slot, front end */
		  { "slots-backend", "r100001ea0" },  /* the same, back end */
	  } },
};

#else

static bool has_slot_events(void)
{
	return sysfs_core_has("stall_slot_frontend") && sysfs_core_has("op_spec");
}

static const struct recipe recipes[] = {
	{ has_slot_events,
	  {
		  { "slots-issued", "r3b" },   /* OP_SPEC */
		  { "slots-retired", "r3a" },  /* OP_RETIRED */
		  { "slots-frontend", "r3e" }, /* STALL_SLOT_FRONTEND */
		  { "slots-backend", "r3d" },  /* STALL_SLOT_BACKEND */
	  } },
};

#endif

static const struct recipe *find_recipe(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(recipes); i++)
		if (recipes[i].applies())
			return &recipes[i];
	return NULL;
}

char *topdown_members(void)
{
	const struct recipe *recipe = find_recipe();
	const char *names[RECIPE_EVENTS + 1] = {};

	if (!recipe)
		return NULL;
	for (int i = 0; i < RECIPE_EVENTS; i++)
		names[i] = recipe->events[i].name;
	return g_strjoinv(",", (char **)names);
}

const char *topdown_encoding(const char *name)
{
	const struct recipe *recipe = g_ascii_strncasecmp(name, "slots-", 6) ? NULL : find_recipe();

	for (int i = 0; recipe && i < RECIPE_EVENTS && recipe->events[i].name; i++)
		if (!g_ascii_strcasecmp(name, recipe->events[i].name))
			return recipe->events[i].encoding;
	return NULL;
}
