/* SPDX-License-Identifier: MIT */
/*
 * The profile: what every mode and language fills, and every view reads.
 *
 * It is a set of flat arrays whose entries name each other by index. Get an index from the
 * functions below, which add the entry if it is new, then fill or add to its other fields directly.
 * Adding to an array may move it: in "profile->paths[profile_path(...)]" the array may be read
 * first, so take the index in a statement of its own. The profile owns all its strings; put one
 * there with profile_string(). Names are kept as they came, and each view makes them harmless.
 */
#ifndef TOOLS_PROFILE_PROFILE_H
#define TOOLS_PROFILE_PROFILE_H

#include "tools/profile/histogram.h"

#include <glib.h>

#define PROFILE_NONE UINT32_MAX
#define PROFILE_MAX_EVENTS 16
#define PROFILE_TICKS 0 /* the first event, in every profile */
#define PROFILE_NO_RANK (-1)
#define PROFILE_SLOW_CALLS 8 /* kept for each function */

enum profile_mode {
	PROFILE_AUTO,
	PROFILE_EXACT,
	PROFILE_SAMPLE,
	PROFILE_MODES
};

enum profile_end {
	PROFILE_RUNNING,   /* a live view, or saved along the way */
	PROFILE_DETACHED,  /* the recording ended as planned, and the program went on */
	PROFILE_EXITED,	   /* end_status is the exit status */
	PROFILE_SIGNALED,  /* end_status is the signal; counts as cut short */
	PROFILE_CUT_SHORT, /* the recording broke off for another reason, which a note gives */
	PROFILE_ENDS
};

/* What disturbed a call. In a set of causes each is the bit 1 << cause. */
enum profile_cause {
	PROFILE_PREEMPTED,
	PROFILE_FAULT,
	PROFILE_INTERRUPT,
	PROFILE_CAUSES
};

/* As spelled in reports; each list ends with NULL. */
extern const char *const profile_mode_names[], *const profile_end_names[],
						       *const profile_cause_names[];

struct profile_event {
	const char *name;
	double coverage; /* the share of the run that it was counted for; 0: not counted at all */
};

struct profile_module {
	const char *path;
	const char *name;     /* the last part of the path */
	const char *build_id; /* in hex, or "" */
};

enum profile_function_flag {
	FUNCTION_ESTIMATED = 1 << 0,	 /* its times come from a subset of calls, or samples */
	FUNCTION_PARTIAL = 1 << 1,	 /* some of its calls may be missing */
	FUNCTION_CALLS_UNKNOWN = 1 << 2, /* seen in samples only; implied by PROFILE_SAMPLE */
	FUNCTION_INLINED = 1 << 3,
	FUNCTION_KERNEL = 1 << 4,
	FUNCTION_SYNTHETIC = 1 << 5, /* "[merged paths]", "[unknown]": never part of an edge */
	FUNCTION_SKIPPED = 1 << 6,   /* has no probe; see skip_reason */
};

struct profile_function {
	const char *name;	 /* demangled */
	const char *signature;	 /* or "" */
	const char *file;	 /* source file, or "" */
	const char *skip_reason; /* or "" */
	uint64_t address;	 /* in the module's file (st_value), or 0 */
	uint64_t size;
	uint32_t module;
	uint32_t line;
	uint32_t flags;
};

struct profile_process {
	const char *command;
	int32_t pid;	/* 0 in a merged profile */
	int32_t parent; /* a pid, or 0 */
	int32_t rank;
};

struct profile_thread {
	const char *name;
	uint64_t key; /* identifies it within its process, from one snapshot to the next */
	uint32_t process;
	int32_t tid;	 /* 0 if it only holds threads that ended */
	uint32_t folded; /* how many ended threads it holds as well */
	uint32_t lacks;	 /* 1 << event, for each event that this thread could not count */
};

/*
 * One function, reached by one chain of calls in one thread. A parent comes before its children.
 * Totals are never stored: a path's total is its self plus its children's totals, and a function's
 * total is the sum over its outermost paths. A function may be on a chain twice (a > b > a).
 */
struct profile_path {
	uint32_t parent; /* or PROFILE_NONE */
	uint32_t function;
	uint32_t thread;
	bool folded;	 /* a leaf that only counts the calls back into a function further up */
	uint16_t missed; /* 1 << event: it never ran in that event's turn, so its self is unknown */
	uint64_t calls;
	uint64_t timed_calls;
	uint64_t off_cpu_ns; /* self */
	uint64_t samples;    /* self */
};

/* One event on one path, net of the probes' cost. */
struct profile_cost {
	uint64_t self;
	double variance; /* of self; 0 if it was measured and not estimated */
};

/* A series is an event's index, or this: the ticks of the calls that @cause disturbed. */
#define PROFILE_DISTURBED(cause) (PROFILE_MAX_EVENTS + (cause))
#define PROFILE_SERIES PROFILE_DISTURBED(PROFILE_CAUSES)

/* Inclusive cost per call. A disturbed call is in the ticks series too, and under one cause. */
struct profile_distribution {
	uint32_t thread;
	uint32_t function;
	uint32_t series;
	struct histogram histogram;
};

struct profile_slow_call {
	uint32_t path; /* gives the function and the thread */
	uint32_t causes;
	uint64_t ticks;
	uint64_t off_cpu_ns;
	uint64_t when_ns; /* since start_ns */
};

struct profile_pc {
	uint32_t function;
	uint64_t address; /* in the module's file, like the function's */
	uint64_t samples;
};

/* One call on the timeline, in wall time. */
struct profile_span {
	uint32_t thread;
	uint32_t function;
	uint32_t depth;
	uint64_t start_ns; /* since the profile's start_ns */
	uint64_t duration_ns;
};

/* The least and the most that one rank spent, among the ranks that ran the function. */
struct profile_range {
	uint64_t min, max;
	int32_t max_rank;
};

/* How a function's ticks are spread over the profiles that were merged. */
struct profile_spread {
	uint32_t ranks;
	struct profile_range self, total;
};

struct profile {
	enum profile_mode mode;
	const char *source; /* "module", "perf", "clock" */
	uint64_t tick_hz;
	uint32_t tick_step;
	uint32_t nr_events;
	struct profile_event events[PROFILE_MAX_EVENTS];
	uint32_t known_causes; /* the set of causes that the source can see */
	bool off_cpu_unknown;  /* as when sampling without --blocked */

	const char *command;
	const char *host;
	int32_t rank;
	uint64_t start_ns; /* since 1970 */
	uint64_t duration_ns;
	enum profile_end end;
	int32_t end_status;

	uint32_t sample_hz;	  /* 0 if no samples were taken */
	const char *sample_event; /* what triggered them; "" for a timer */
	uint64_t samples_lost;
	uint64_t samples_broken; /* their stacks could not be walked to the end */
	uint64_t overhead_ticks; /* what probes and samples cost in all; in no path. 0: unknown */
	double probe_ticks;	 /* what the probes add to one call; 0: unknown */
	bool capped;		 /* some paths were merged, so totals are lower bounds */

	/*
	 * Set while it is empty, this gives each process one thread that stands for all of its own.
	 * Such a snapshot costs far less where many threads run the same code. It is not saved.
	 */
	bool pooled;
	uint32_t nr_pooled; /* the threads with a tid that went into those */

	/* Set by merge. spreads is indexed by function, and may be shorter than functions. */
	uint32_t nr_ranks;
	struct profile_spread whole;
	struct profile_spread *spreads;

	const char **notes;
	struct profile_module *modules;
	struct profile_function *functions;
	struct profile_process *processes;
	struct profile_thread *threads;
	struct profile_path *paths;
	struct profile_cost *costs; /* see profile_costs() */
	struct profile_distribution *distributions;
	struct profile_slow_call *slow_calls;
	struct profile_pc *pcs;
	struct profile_span *spans;
	uint32_t nr_notes, nr_modules, nr_functions, nr_processes, nr_threads, nr_paths,
		nr_distributions, nr_slow_calls, nr_pcs, nr_spans, nr_spreads;

	struct profile_lookup *lookup;
};

/* Empty, with the one event "ticks", no rank, and "" for each string. */
struct profile *profile_new(void);
void profile_free(struct profile *profile);

/* For g_autoptr(profile_t), which needs a name of one word. */
typedef struct profile profile_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(profile_t, profile_free)

/* A copy of @text that lives as long as @profile. NULL gives "". */
const char *profile_string(struct profile *profile, const char *text);

/* Adds a sentence for the user, unless it is there already. */
void profile_note(struct profile *profile, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A new event has coverage 1. Returns PROFILE_NONE when there are too many. */
uint32_t profile_event(struct profile *profile, const char *name);

/* Modules are the same if their names and build-ids are; without a build-id, if their paths are. */
uint32_t profile_module(struct profile *profile, const char *path, const char *build_id);

/* All four arguments identify a function. @signature may be NULL. */
uint32_t profile_function(struct profile *profile, uint32_t module, const char *name,
			  const char *signature, uint64_t address);

/* Its name and signature, for the caller to free. */
char *profile_full_name(const struct profile_function *function);

/* A function such as "[unknown]", flagged as synthetic, in a module with no name. */
uint32_t profile_synthetic(struct profile *profile, const char *name);

/* Identified by @pid. A @command that is not NULL replaces the one before, as exec does. */
uint32_t profile_process(struct profile *profile, int32_t pid, const char *command);

/* Identified by @process and @tid. A @name that is not NULL replaces the one before. */
uint32_t profile_thread(struct profile *profile, uint32_t process, int32_t tid, const char *name);

/* The same for a tree that passes from thread to thread: it is identified by @slot instead. */
uint32_t profile_thread_slot(struct profile *profile, uint32_t process, uint32_t slot, int32_t tid,
			     const char *name);

/* The path of @function under @parent, which is a path of @thread or PROFILE_NONE. */
uint32_t profile_path(struct profile *profile, uint32_t thread, uint32_t parent, uint32_t function);
uint32_t profile_folded_path(struct profile *profile, uint32_t thread, uint32_t parent,
			     uint32_t function);

/* The root "[merged paths]", for caller > callee pairs past the cap. Sets capped. */
uint32_t profile_merged_root(struct profile *profile, uint32_t thread);

/* The costs of @path, indexed by event. */
static inline struct profile_cost *profile_costs(const struct profile *profile, uint32_t path)
{
	return profile->costs + (size_t)path * profile->nr_events;
}

/* The histogram to add to. The pointer holds until the next call. */
struct histogram *profile_histogram(struct profile *profile, uint32_t thread, uint32_t function,
				    uint32_t series);

void profile_add_slow_call(struct profile *profile, const struct profile_slow_call *call);
void profile_add_pc(struct profile *profile, uint32_t function, uint64_t address, uint64_t samples);
void profile_add_span(struct profile *profile, const struct profile_span *span);

/* Slowest first. The ties are settled so that the order of adding does not matter. */
int profile_compare_slow_calls(const void *left, const void *right);

/* These only look, and return PROFILE_NONE for what is not there. */
uint32_t profile_find_event(const struct profile *profile, const char *name);
uint32_t profile_find_function(const struct profile *profile, const struct profile *other,
			       uint32_t function_of_other);
uint32_t profile_find_distribution(const struct profile *profile,
				   const struct profile_distribution *key);

/*
 * Adds every figure of @other, exactly; processes and threads stay apart. Events are matched by
 * name, and threads that never had one lack it. Notes, lost samples and overhead add up. The rest
 * of the header is taken from @other only if @profile has no tick_hz yet.
 */
void profile_add(struct profile *profile, const struct profile *other);

/*
 * Takes away an @earlier snapshot of the same recording, leaving what happened since, with its own
 * start and duration. No figure goes below 0.
 */
void profile_subtract(struct profile *profile, const struct profile *earlier);

struct profile *profile_copy(const struct profile *profile);

/* A copy that is pooled. A pooled snapshot can be subtracted only from another. */
struct profile *profile_pool(const struct profile *profile);

#endif
