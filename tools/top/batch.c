// SPDX-License-Identifier: MIT
#include "tools/top/batch.h"
#include "tools/top/pattern.h"
#include "tools/top/processes.h"
#include "tools/top/signals.h"
#include "tools/top/summary.h"
#include "tools/top/table.h"
#include "tools/util/message.h"
#include "tools/view/advice.h"
#include "tools/view/name.h"

#include <errno.h>

static void print_text(const char *text, int width)
{
	g_autofree char *safe = name_fit(text, 0);

	printf("%s%*s", safe, MAX(width - name_width(safe), 0), "");
}

static void print_header(const struct frame *frame, pid_t pid)
{
	const struct profile *profile = frame->profile;
	g_autofree char *end = advice_end(profile);
	struct summary summary;

	summarize(frame, &summary);
	printf("percall top - %s, %s", summary.elapsed, end);
	if (pid)
		printf(", pid %d", pid);
	fputs(": ", stdout);
	print_text(profile->command, 0);
	printf("\n%s: CPU %s, calls/s %s, threads %u, overhead %s, mode %s, source ", summary.span,
	       summary.cpu, summary.calls, summary.threads, summary.overhead,
	       profile_mode_names[profile->mode]);
	print_text(profile->source, 0);
	for (unsigned int i = 0; i < frame->notes->len; i++) {
		fputs("\nnote: ", stdout);
		print_text(frame->notes->pdata[i], 0);
	}
	fputs("\n\n", stdout);
}

/* The titles if @row is NULL. Bars and sparklines are left out. */
static void print_line(const struct table *table, const struct figures *figures,
		       const struct view_row *row)
{
	for (unsigned int i = 0; i < table->fields->len; i++) {
		const struct field *field = table->fields->pdata[i];
		const struct column *column = &field->column;
		char buffer[UNIT_TEXT_SIZE];
		const char *text = column->title;

		if (field->kind != FIELD_COLUMN)
			continue;
		if (row)
			text = column_text(figures->frame->view, column, row, figures->in_ticks,
					   buffer);
		if (column->unit == UNIT_TEXT)
			print_text(*text ? text : "-", field_is_name(field) ? 0 : column->width);
		else
			printf("%*s", column->width, text);
		putchar(field_is_name(field) ? '\n' : ' ');
	}
}

static void print_frame(struct table *table, const struct figures *figures, pid_t pid,
			const struct top_options *options)
{
	g_auto(GStrv) filter = pattern_new(options->filter);
	unsigned int printed = 0;

	table_build(table, figures, filter, NULL);
	if (figures->frame->number > 1)
		putchar('\n');
	print_header(figures->frame, pid);
	print_line(table, figures, NULL);
	for (unsigned int i = 0; i < table->lines->len; i++) {
		const struct view_row *row = table_at(table, i)->row;

		if (!row->calls && !row->cost[PROFILE_TICKS].total && !row->off_cpu_ns)
			continue;
		print_line(table, figures, row);
		if (++printed == options->rows)
			break;
	}
}

bool batch_run(struct subject *subject, const struct top_options *options, GError **error)
{
	struct wish wish = { .interval = subject->session && !options->since_start };
	struct feed *feed = subject_feed(subject, options, false, &wish);
	struct pollfd news = { .fd = feed_fd(feed), .events = POLLIN };
	bool done = false, ok = true;
	struct table table;

	table_init(&table, TABLE_FUNCTIONS, subject->session);
	while (ok && !done && signals_poll(&news, 1, -1)) {
		struct figures figures = { .frame = feed_take_frame(feed),
					   .in_ticks = options->in_ticks };

		if (!figures.frame)
			continue;
		ok = figures.frame->number > 1 || table_apply(&table, &figures, options, error);
		if (ok)
			print_frame(&table, &figures, subject->pid, options);
		done = figures.frame->ended || figures.frame->number == options->count;
		frame_unref(figures.frame);

		/* A reader that has seen enough, as head does, is no error. */
		if (ok && (fflush(stdout) || ferror(stdout))) {
			done = true;
			ok = errno == EPIPE ||
			     fail(error, "cannot write the table: %s", g_strerror(errno));
		}
	}
	table_clear(&table);
	feed_stop(feed);
	return ok;
}

void batch_list_processes(void)
{
	g_autoptr(GPtrArray) list = processes_list(NULL);

	puts("    pid  cpu% threads has    command");
	for (unsigned int i = 0; i < list->len; i++) {
		const struct candidate *candidate = list->pdata[i];

		printf("%7d %5.1f %7u %-6s ", candidate->pid, candidate->cpu_percent,
		       candidate->stat.threads, *candidate->way ? candidate->way : "-");
		print_text(candidate->command, 0);
		putchar('\n');
	}
}
