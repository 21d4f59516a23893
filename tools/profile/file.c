// SPDX-License-Identifier: MIT
/*
 * The layout of a saved profile. Each code_*() writes its part, or reads and checks it. Any change
 * needs a new PROFILE_FORMAT, and must go on reading the old ones.
 */
#include "tools/profile/file.h"
#include "tools/profile/codec.h"
#include "tools/profile/internal.h"
#include "tools/util/message.h"
#include "tools/util/output.h"

#include <errno.h>

#define MOST_ENTRIES (1U << 28)

struct preamble {
	char magic[8] __attribute__((nonstring));
	uint32_t format;  /* little-endian */
	uint32_t inverse; /* of format, to tell a newer one from a damaged one */
};

/* A profile that is being written is only read, so another thread may be looking at it. */
#define FIELD(codec, field, value)            \
	do {                                  \
		__auto_type value_ = (value); \
		if ((codec)->reading)         \
			(field) = value_;     \
	} while (0)
#define NUMBER(codec, field) FIELD(codec, field, codec_number(codec, field))

/* Runs the statement after it with @entry at each entry of the array @name. */
#define CODE_EACH(codec, profile, name, entry)                                                     \
	for (uint32_t count_ = code_count(codec, (profile)->nr_##name), at_ = 0;                   \
	     at_ < count_ && (codec)->state == CODEC_GOOD &&                                       \
	     ((entry) = (codec)->reading ? PROFILE_APPEND(profile, name) : &(profile)->name[at_]); \
	     at_++)

static uint32_t code_count(struct codec *codec, uint32_t count)
{
	uint64_t coded = codec_number(codec, count);

	return codec_require(codec, coded <= MOST_ENTRIES) ? coded : 0;
}

static void code_index(struct codec *codec, uint32_t *index, uint32_t count)
{
	NUMBER(codec, *index);
	codec_require(codec, *index < count);
}

/* Plus one, since -1 is the only negative value in use. */
static void code_int(struct codec *codec, int32_t *value)
{
	FIELD(codec, *value, (uint32_t)codec_number(codec, (uint32_t)*value + 1) - 1);
}

static void code_real(struct codec *codec, double *value)
{
	double coded = codec_real(codec, *value);

	if (codec->reading)
		*value = coded >= 0 && coded < 1e38 ? coded : 0;
}

static void code_string(struct codec *codec, struct profile *profile, const char **text)
{
	const char *coded = codec_string(codec, *text);

	if (codec->reading)
		*text = profile_string(profile, coded);
}

static void code_header(struct codec *codec, struct profile *profile)
{
	uint32_t nr_events = profile->nr_events;

	NUMBER(codec, profile->mode);
	code_string(codec, profile, &profile->source);
	NUMBER(codec, profile->tick_hz);
	NUMBER(codec, profile->tick_step);
	NUMBER(codec, profile->known_causes);
	NUMBER(codec, profile->off_cpu_unknown);
	code_string(codec, profile, &profile->command);
	code_string(codec, profile, &profile->host);
	code_int(codec, &profile->rank);
	NUMBER(codec, profile->start_ns);
	NUMBER(codec, profile->duration_ns);
	NUMBER(codec, profile->end);
	code_int(codec, &profile->end_status);
	NUMBER(codec, profile->sample_hz);
	code_string(codec, profile, &profile->sample_event);
	NUMBER(codec, profile->samples_lost);
	NUMBER(codec, profile->samples_broken);
	NUMBER(codec, profile->overhead_ticks);
	code_real(codec, &profile->probe_ticks);
	NUMBER(codec, profile->capped);
	codec_require(codec, profile->mode < PROFILE_MODES && profile->end < PROFILE_ENDS);

	code_index(codec, &nr_events, PROFILE_MAX_EVENTS + 1);
	if (!codec_require(codec, nr_events))
		return;
	FIELD(codec, profile->nr_events, nr_events);
	for (uint32_t event = 0; event < nr_events; event++) {
		code_string(codec, profile, &profile->events[event].name);
		code_real(codec, &profile->events[event].coverage);
	}
	codec_require(codec, !strcmp(profile->events[PROFILE_TICKS].name, "ticks"));
}

static void code_names(struct codec *codec, struct profile *profile)
{
	struct profile_function *function;
	struct profile_process *process;
	struct profile_module *module;
	struct profile_thread *thread;
	const char **note;

	CODE_EACH(codec, profile, notes, note)
		code_string(codec, profile, note);
	CODE_EACH(codec, profile, modules, module) {
		code_string(codec, profile, &module->path);
		code_string(codec, profile, &module->name);
		code_string(codec, profile, &module->build_id);
	}
	CODE_EACH(codec, profile, functions, function) {
		code_index(codec, &function->module, profile->nr_modules);
		code_string(codec, profile, &function->name);
		code_string(codec, profile, &function->signature);
		NUMBER(codec, function->address);
		NUMBER(codec, function->size);
		code_string(codec, profile, &function->file);
		NUMBER(codec, function->line);
		NUMBER(codec, function->flags);
		code_string(codec, profile, &function->skip_reason);
	}
	CODE_EACH(codec, profile, processes, process) {
		code_int(codec, &process->pid);
		code_int(codec, &process->parent);
		code_int(codec, &process->rank);
		code_string(codec, profile, &process->command);
	}
	CODE_EACH(codec, profile, threads, thread) {
		code_index(codec, &thread->process, profile->nr_processes);
		NUMBER(codec, thread->key);
		code_int(codec, &thread->tid);
		code_string(codec, profile, &thread->name);
		NUMBER(codec, thread->folded);
		NUMBER(codec, thread->lacks);
	}
}

static void code_paths(struct codec *codec, struct profile *profile)
{
	uint32_t count = code_count(codec, profile->nr_paths);

	for (uint32_t i = 0; i < count && codec->state == CODEC_GOOD; i++) {
		struct profile_path *path =
			codec->reading ? profile_append_path(profile) : &profile->paths[i];
		struct profile_cost *costs = profile_costs(profile, i);
		uint32_t back = path->parent == PROFILE_NONE ? 0 : i - path->parent;
		uint32_t marks = path->folded | path->missed << 1;

		code_index(codec, &back, i + 1);
		FIELD(codec, path->parent, back ? i - back : PROFILE_NONE);
		code_index(codec, &path->function, profile->nr_functions);
		if (!back)
			code_index(codec, &path->thread, profile->nr_threads);
		else if (codec->reading && codec->state == CODEC_GOOD)
			path->thread = profile->paths[path->parent].thread;
		NUMBER(codec, marks);
		FIELD(codec, path->folded, marks & 1);
		FIELD(codec, path->missed, marks >> 1);
		NUMBER(codec, path->calls);
		NUMBER(codec, path->timed_calls);
		NUMBER(codec, path->off_cpu_ns);
		NUMBER(codec, path->samples);
		for (uint32_t event = 0; event < profile->nr_events; event++) {
			NUMBER(codec, costs[event].self);
			code_real(codec, &costs[event].variance);
		}
	}
}

static void code_histogram(struct codec *codec, struct histogram *histogram)
{
	struct histogram_bin bins[BUCKET_COUNT];
	uint64_t min = codec_number(codec, histogram->min);
	uint64_t max = codec_number(codec, histogram->max);
	uint32_t count = histogram->nr_bins, next = 0;

	code_index(codec, &count, BUCKET_COUNT + 1);
	for (uint32_t i = 0; i < count && codec->state == CODEC_GOOD; i++) {
		struct histogram_bin bin =
			codec->reading ? (struct histogram_bin){} : histogram->bins[i];
		uint32_t gap = bin.bucket - next;

		code_index(codec, &gap, BUCKET_COUNT - next);
		bins[i].bucket = next + gap;
		bins[i].weight = codec_number(codec, bin.weight);
		next += gap + 1;
	}
	if (codec->reading && codec->state == CODEC_GOOD)
		histogram_add_bins(histogram, bins, count, min, max);
}

static void code_details(struct codec *codec, struct profile *profile)
{
	struct profile_distribution *distribution;
	struct profile_slow_call *call;
	struct profile_span *span;
	struct profile_pc *pc;

	CODE_EACH(codec, profile, distributions, distribution) {
		code_index(codec, &distribution->thread, profile->nr_threads);
		code_index(codec, &distribution->function, profile->nr_functions);
		code_index(codec, &distribution->series, PROFILE_SERIES);
		codec_require(codec, distribution->series < profile->nr_events ||
					     distribution->series >= PROFILE_MAX_EVENTS);
		code_histogram(codec, &distribution->histogram);
	}
	CODE_EACH(codec, profile, slow_calls, call) {
		code_index(codec, &call->path, profile->nr_paths);
		NUMBER(codec, call->causes);
		NUMBER(codec, call->ticks);
		NUMBER(codec, call->off_cpu_ns);
		NUMBER(codec, call->when_ns);
	}
	CODE_EACH(codec, profile, pcs, pc) {
		code_index(codec, &pc->function, profile->nr_functions);
		NUMBER(codec, pc->address);
		NUMBER(codec, pc->samples);
	}
	CODE_EACH(codec, profile, spans, span) {
		code_index(codec, &span->thread, profile->nr_threads);
		code_index(codec, &span->function, profile->nr_functions);
		NUMBER(codec, span->depth);
		NUMBER(codec, span->start_ns);
		NUMBER(codec, span->duration_ns);
	}
}

static void code_range(struct codec *codec, struct profile_range *range)
{
	NUMBER(codec, range->min);
	NUMBER(codec, range->max);
	code_int(codec, &range->max_rank);
}

static void code_spread(struct codec *codec, struct profile_spread *spread)
{
	NUMBER(codec, spread->ranks);
	code_range(codec, &spread->self);
	code_range(codec, &spread->total);
}

static enum codec_state code_profile(FILE *file, bool reading, struct profile *profile)
{
	struct codec *codec = codec_open(file, reading);
	struct profile_spread *spread;

	code_header(codec, profile);
	code_names(codec, profile);
	code_paths(codec, profile);
	code_details(codec, profile);
	NUMBER(codec, profile->nr_ranks);
	code_spread(codec, &profile->whole);
	CODE_EACH(codec, profile, spreads, spread)
		code_spread(codec, spread);
	codec_require(codec, profile->nr_spreads <= profile->nr_functions);
	return codec_close(codec);
}

void profile_write(const struct profile *profile, FILE *out)
{
	const struct preamble preamble = {
		.magic = OUTPUT_PROFILE_MAGIC,
		.format = GUINT32_TO_LE(PROFILE_FORMAT),
		.inverse = ~GUINT32_TO_LE(PROFILE_FORMAT),
	};

	fwrite(&preamble, sizeof(preamble), 1, out);
	code_profile(out, false, (struct profile *)profile);
}

bool profile_save(const struct profile *profile, const char *path, GError **error)
{
	struct output output;

	if (!output_open(&output, path, error))
		return false;
	profile_write(profile, output.file);
	return output_commit(&output, error);
}

/* Files that are easily mistaken for a profile. */
static const char *foreign_hint(const char *start, size_t size)
{
	static const struct {
		const char *magic, *hint;
	} kinds[] = {
		{ "PERFILE2", "; it is perf's" },
		{ "gmon", "; it is gprof's" },
		{ "\177ELF", "; it is a program, which 'percall run' can profile" },
		{ "\037\213", "; it is compressed with gzip" },
		{ "{", "; it looks like JSON, which percall writes but does not read" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (size >= strlen(kinds[i].magic) &&
		    !memcmp(start, kinds[i].magic, strlen(kinds[i].magic)))
			return kinds[i].hint;
	return "";
}

static bool check_state(FILE *in, const char *name, enum codec_state state, GError **error)
{
	if (ferror(in))
		return fail(error, "cannot read %s: %s", name, g_strerror(errno));
	if (state == CODEC_CUT)
		return fail(error, "%s is cut short: the end of the profile is missing", name);
	if (state == CODEC_DAMAGED)
		return fail(error, "%s is damaged: it has changed since it was saved", name);
	return true;
}

static bool read_preamble(FILE *in, const char *name, GError **error)
{
	struct preamble preamble;
	size_t size = fread(&preamble, 1, sizeof(preamble), in);

	if (!check_state(in, name, CODEC_GOOD, error))
		return false;
	if (!size)
		return fail(error, "%s is empty, not a percall profile", name);
	if (memcmp(preamble.magic, OUTPUT_PROFILE_MAGIC, MIN(size, sizeof(preamble.magic))) != 0)
		return fail(error, "%s is not a percall profile%s", name,
			    foreign_hint(preamble.magic, size));
	if (size < sizeof(preamble))
		return check_state(in, name, CODEC_CUT, error);
	if (preamble.format != ~preamble.inverse || !preamble.format)
		return check_state(in, name, CODEC_DAMAGED, error);
	if (GUINT32_FROM_LE(preamble.format) > PROFILE_FORMAT)
		return fail(error,
			    "%s has format %u and needs a newer percall; this one reads up to %d",
			    name, GUINT32_FROM_LE(preamble.format), PROFILE_FORMAT);
	return true;
}

struct profile *profile_read(FILE *in, const char *name, GError **error)
{
	g_autoptr(profile_t) profile = profile_new();

	if (!read_preamble(in, name, error) ||
	    !check_state(in, name, code_profile(in, true, profile), error))
		return NULL;
	return g_steal_pointer(&profile);
}

struct profile *profile_load(const char *path, GError **error)
{
	struct profile *profile;
	FILE *in;

	if (!strcmp(path, "-"))
		return profile_read(stdin, "standard input", error);
	in = fopen(path, "rbe");
	if (!in) {
		fail(error, "cannot open %s: %s", path, g_strerror(errno));
		return NULL;
	}
	profile = profile_read(in, path, error);
	fclose(in);
	return profile;
}
