// SPDX-License-Identifier: MIT
/*
 * The bytes inside a profile's zstd frame, which the checksum would keep a fuzzer from reaching.
 * Whatever loads goes through every view and export, a comparison and a merge.
 */
#include "tools/diff/diff.h"
#include "tools/export/export.h"
#include "tools/merge/merge.h"
#include "tools/profile/file.h"
#include "tools/report/report.h"

#include <math.h>
#include <zstd.h>

#define PREAMBLE "\x89percall\1\0\0\0\xfe\xff\xff\xff"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_everything(struct view *view, FILE *out)
{
	const struct measure cpu = { .kind = view->profile->tick_hz ? MEASURE_CPU : MEASURE_EVENT };

	for (enum report_kind kind = 0; kind <= REPORT_SKIPPED; kind++) {
		struct report report = { .view = view, .kind = kind, .width = 60, .limit = 100 };

		report_arrange(&report, NULL, NULL, NULL);
		report_text(&report, out);
		report_csv(&report, out);
		g_ptr_array_unref(report.columns);
	}
	export_json(view, true, out);
	export_folded(view, cpu, out);
	export_callgrind(view, out);
	export_pprof(view, cpu, out);
	export_speedscope(view, cpu, out);
	export_trace(view, out);
}

static void use(struct profile *profile, FILE *out)
{
	g_autoptr(profile_t) copy = profile_copy(profile);
	g_autoptr(view_t) view = view_new(profile, NULL);
	struct diff diff = { .views = { view, view }, .noise_share = NAN, .fail_above = 1 };
	struct merger *merger = merger_new(0);

	write_everything(view, out);
	if (diff_compare(&diff, NULL))
		diff_print_json(&diff, out);
	diff_clear(&diff);

	profile_subtract(copy, profile);
	if (merger_add(merger, copy, "copy", NULL))
		profile_free(merger_result(merger));
	merger_free(merger);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t start = sizeof(PREAMBLE) - 1, room = ZSTD_compressBound(size);
	g_autofree char *file = memcpy(g_malloc(start + room), PREAMBLE, start);
	FILE *in = fmemopen(file, start + ZSTD_compress(file + start, room, data, size, 1), "r");
	g_autoptr(profile_t) profile = profile_read(in, "input", NULL);
	FILE *out = fopen("/dev/null", "we");

	if (!in || !out)
		abort();
	if (profile)
		use(profile, out);
	fclose(out);
	fclose(in);
	return 0;
}
