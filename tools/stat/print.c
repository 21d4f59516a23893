// SPDX-License-Identifier: MIT
/* The figures as text, or as CSV or JSON with the fields of "perf stat". */
#include "tools/profile/derived.h"
#include "tools/stat/stat.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#include <jansson.h>
#include <math.h>

/* Less coverage than this makes a figure an estimate. */
#define WHOLE_PERCENT 99.5

struct metric {
	double value;
	bool percent;
	const char *about;
	unsigned int home;
};

/* One event in one row, ready to print. @missing is NULL if there is a value. */
struct line {
	const struct stat_event *event;
	const char *missing;
	double value;
	double spread;
	double coverage;
	double running_ns;
	int cpu; /* or -1 */
	double at_s;
	bool repeated;
};

static int decimals(const struct line *line)
{
	return *line->event->unit ? 2 : 0;
}

/* With commas between the thousands. */
static char *grouped(double value, int places)
{
	g_autofree char *digits = g_strdup_printf("%.*f", places, value);
	GString *text = g_string_new(digits);

	for (long at = (long)strcspn(digits, ".") - 3; at > 0; at -= 3)
		g_string_insert_c(text, at, ',');
	return g_string_free(text, false);
}

static void print_text(FILE *file, const struct line *line, const struct metric *metric, bool more)
{
	g_autofree char *value = grouped(line->value, decimals(line));
	g_autofree char *name = printable(line->event->event.name);
	bool estimate = !line->missing && line->coverage < WHOLE_PERCENT;
	g_autofree char *marked = g_strconcat(estimate ? "~" : "", line->missing ?: value, NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	if (line->at_s > 0)
		g_string_append_printf(text, "%10.3f ", line->at_s);
	if (line->cpu >= 0)
		g_string_append_printf(text, "CPU%-4d", line->cpu);
	g_string_append_printf(text, "%18s %-5s %-24s", more ? "" : marked,
			       more ? "" : line->event->unit, more ? "" : name);
	if (line->repeated && !line->missing && !more)
		g_string_append_printf(text, " +-%6.2f%%", line->spread);
	else if (line->repeated)
		g_string_append_printf(text, "%10s", "");
	if (metric)
		g_string_append_printf(text, metric->percent ? " # %6.2f%% %s" : " # %7.3f %s",
				       metric->value, metric->about);
	if (estimate && !more)
		g_string_append_printf(text, " (counted %.1f%% of the time)", line->coverage);
	fprintf(file, "%s\n", g_strchomp(text->str));
}

static void print_field(FILE *file, const char *separator, const char *text)
{
	g_autofree char *safe = printable(text);

	fprintf(file, strstr(safe, separator) ? "\"%s\"%s" : "%s%s", g_strdelimit(safe, "\"", '\''),
		separator);
}

static void print_csv(FILE *file, const char *separator, const struct line *line,
		      const struct metric *metric, bool more)
{
	g_autofree char *value = g_strdup_printf("%.*f", decimals(line), line->value);

	if (line->at_s > 0)
		fprintf(file, "%.9f%s", line->at_s, separator);
	if (line->cpu >= 0)
		fprintf(file, "CPU%d%s", line->cpu, separator);
	if (more) {
		for (int field = 0; field < 5 + line->repeated; field++)
			fputs(separator, file);
	} else {
		print_field(file, separator, line->missing ?: value);
		print_field(file, separator, line->event->unit);
		print_field(file, separator, line->event->event.name);
		if (line->repeated)
			fprintf(file, "%.2f%%%s", line->spread, separator);
		fprintf(file, "%.0f%s%.2f%s", line->running_ns, separator, line->coverage,
			separator);
	}
	if (metric)
		fprintf(file, "%.3f%s", metric->value, separator);
	else
		fputs(separator, file);
	if (metric) {
		g_autofree char *about =
			g_strconcat(metric->percent ? "% " : "", metric->about, NULL);

		fprintf(file, strstr(about, separator) ? "\"%s\"" : "%s", about);
	}
	fputc('\n', file);
}

static void print_json(FILE *file, const struct line *line, const struct metric *metric, bool more)
{
	g_autofree char *name = printable(line->event->event.name);
	json_t *object = json_object();

	if (line->at_s > 0)
		json_object_set_new(object, "interval", json_real(line->at_s));
	if (line->cpu >= 0)
		json_object_set_new(object, "cpu", json_sprintf("%d", line->cpu));
	if (!more) {
		json_object_set_new(object, "counter-value",
				    line->missing ? json_string(line->missing)
						  : json_sprintf("%f", line->value));
		json_object_set_new(object, "unit", json_string(line->event->unit));
		json_object_set_new(object, "event", json_string(name));
		if (line->repeated)
			json_object_set_new(object, "variance", json_real(line->spread));
		json_object_set_new(object, "event-runtime",
				    json_integer(llround(line->running_ns)));
		json_object_set_new(object, "pcnt-running", json_real(line->coverage));
	}
	if (metric) {
		json_object_set_new(object, "metric-value", json_real(metric->value));
		json_object_set_new(
			object, "metric-unit",
			json_sprintf("%s%s", metric->percent ? "% " : "", metric->about));
	}
	json_dumpf(object, file, JSON_REAL_PRECISION(12));
	fputc('\n', file);
	json_decref(object);
}

/* @more: the line only carries another metric of the event before it. */
static void print_line(const struct stat_output *output, const struct line *line,
		       const struct metric *metric, bool more)
{
	if (output->json)
		print_json(output->file, line, metric, more);
	else if (output->separator)
		print_csv(output->file, output->separator, line, metric, more);
	else
		print_text(output->file, line, metric, more);
}

static GArray *find_metrics(const struct stat_job *job, const struct stat_figure *figures,
			    double elapsed_s)
{
	GArray *metrics = g_array_new(false, false, sizeof(struct metric));
	const char *names[STAT_MAX_EVENTS];
	struct derived derived[DERIVED_MAX];
	double values[STAT_MAX_EVENTS];
	size_t count;

	for (unsigned int i = 0; i < job->event_count; i++) {
		struct metric load = { .about = "CPUs utilized", .home = i };

		names[i] = job->events[i].event.name;
		values[i] = figures[i].value.count ? figures[i].value.mean : NAN;
		load.value = values[i] / 1000 / elapsed_s;
		if (job->events[i].event.kind == PERCALL_EVENT_TASK_CLOCK && isfinite(load.value))
			g_array_append_val(metrics, load);
	}
	count = derived_find(names, job->event_count, derived);
	for (size_t i = 0; i < count; i++) {
		struct metric metric = { .value = derived_value(&derived[i], values),
					 .percent = derived[i].percent,
					 .about = derived[i].about,
					 .home = derived[i].home };

		if (!isnan(metric.value))
			g_array_append_val(metrics, metric);
	}
	return metrics;
}

static void print_row(const struct stat_output *output, const struct stat_job *job,
		      const struct stat_result *result, unsigned int row, int cpu)
{
	const struct stat_figure *figures = &result->figures[row * job->event_count];
	g_autoptr(GArray) metrics = find_metrics(job, figures, result->elapsed_s.mean);

	for (unsigned int i = 0; i < job->event_count; i++) {
		const struct stat_figure *figure = &figures[i];
		struct line line = {
			.event = &job->events[i],
			.value = figure->value.mean,
			.spread = stat_mean_spread(&figure->value),
			.coverage = figure->enabled_ns > 0
					    ? 100 * figure->running_ns / figure->enabled_ns
					    : 100 * !!figure->value.count,
			.running_ns = figure->running_ns / result->elapsed_s.count,
			.cpu = cpu,
			.at_s = result->at_s,
			.repeated = job->repeats > 1,
		};
		unsigned int printed = 0;

		if (!figure->value.count)
			line.missing = line.event->way == STAT_UNSUPPORTED ? "<not supported>"
									   : "<not counted>";
		for (unsigned int m = 0; m < metrics->len; m++)
			if (g_array_index(metrics, struct metric, m).home == i)
				print_line(output, &line, &g_array_index(metrics, struct metric, m),
					   printed++);
		if (!printed)
			print_line(output, &line, NULL, false);
	}
}

static void print_ids(FILE *file, const char *what, const GArray *ids)
{
	for (unsigned int i = 0; i < ids->len; i++)
		fprintf(file, "%s%d", i ? "," : what, g_array_index(ids, pid_t, i));
}

static void print_heading(FILE *file, const struct stat_target *target, unsigned int runs)
{
	fputs("\nCounts for", file);
	if (stat_counts_command(target)) {
		g_autofree char *command = command_line(target->command);
		g_autofree char *safe = printable(command);

		fprintf(file, " %s", safe);
	} else if (stat_counts_cpus(target)) {
		fprintf(file, " %d CPU%s", CPU_COUNT(&target->cpus),
			CPU_COUNT(&target->cpus) > 1 ? "s" : "");
	}
	print_ids(file, " process ", target->pids);
	print_ids(file, " thread ", target->tids);
	if (runs > 1)
		fprintf(file, " (mean of %u runs, +- its standard error)", runs);
	fputs(":\n\n", file);
}

static void print_seconds(FILE *file, const struct stat_mean *seconds, const char *what)
{
	if (seconds->count > 1)
		fprintf(file, "%18.6f s     %-24s +-%6.2f%%\n", seconds->mean, what,
			stat_mean_spread(seconds));
	else if (seconds->count)
		fprintf(file, "%18.6f s     %s\n", seconds->mean, what);
}

void stat_print(const struct stat_output *output, const struct stat_job *job,
		const struct stat_result *result)
{
	bool framed = !output->json && !output->separator && result->at_s == 0;
	int cpu = -1;

	if (framed)
		print_heading(output->file, &job->target, result->elapsed_s.count);
	for (unsigned int row = 0; row < job->rows; row++) {
		while (job->target.per_cpu && (++cpu, !CPU_ISSET(cpu, &job->target.cpus)))
			;
		print_row(output, job, result, row, cpu);
	}
	if (framed) {
		fputc('\n', output->file);
		print_seconds(output->file, &result->elapsed_s, "elapsed");
		print_seconds(output->file, &result->user_s, "user");
		print_seconds(output->file, &result->system_s, "system");
		fputc('\n', output->file);
	}
	fflush(output->file);
}
