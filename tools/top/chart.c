// SPDX-License-Identifier: MIT
#include "tools/top/chart.h"

#include <math.h>

#define MARGIN 7

/* Calls that all cost the same still get an axis this many times as long as its start. */
#define LEAST_RANGE 8

static double position(const struct chart *chart, double value)
{
	double x = log(MAX(value, chart->low) / chart->low) / log(chart->high / chart->low);

	return MIN(x * chart->columns, chart->columns - 0.001);
}

/* Spreads each bin over the columns that its values may have come from, so that no comb appears. */
static void add_bins(const struct chart *chart, const struct histogram *histogram, double *columns)
{
	for (uint32_t i = 0; i < histogram->nr_bins; i++) {
		const struct histogram_bin *bin = &histogram->bins[i];
		double from = position(chart, bucket_low(bin->bucket) - chart->step / 2);
		double to = position(chart, bucket_low(bin->bucket + 1) - 1 + chart->step / 2);

		if ((int)from == (int)to)
			columns[(int)from] += bin->weight;
		else
			for (int x = from; x <= (int)to; x++)
				columns[x] +=
					bin->weight * (MIN(x + 1, to) - MAX(x, from)) / (to - from);
	}
}

void chart_init(struct chart *chart, const struct figures *figures, uint32_t function,
		uint32_t event, int width)
{
	struct view *view = figures->frame->view;
	const struct histogram *histogram = view_histogram(view, function, event);
	bool ticks = event == PROFILE_TICKS;
	double step = ticks ? MAX(view->profile->tick_step, 1) : 1;
	double low = MAX(histogram->min - step / 2, MAX(step / 8, 1));
	double high = MAX(histogram->max + step / 2, low);
	double widening = MAX(sqrt(LEAST_RANGE * low / high), 1.1);

	*chart = (struct chart){
		.histogram = histogram,
		.columns = MAX(width - MARGIN - 1, 1),
		.low = low / widening,
		.high = high * widening,
		.step = step,
		.tick_hz = ticks && !figures->in_ticks ? view->profile->tick_hz : 0,
	};
	chart->calls = g_new0(double, chart->columns);
	chart->disturbed = g_new0(double, chart->columns);
	add_bins(chart, histogram, chart->calls);
	for (int cause = 0; ticks && !view->undisturbed && cause < PROFILE_CAUSES; cause++)
		add_bins(chart, view_histogram(view, function, PROFILE_DISTURBED(cause)),
			 chart->disturbed);
	for (int x = 0; x < chart->columns; x++)
		chart->peak = MAX(chart->peak, chart->calls[x]);
}

void chart_clear(struct chart *chart)
{
	g_clear_pointer(&chart->calls, g_free);
	g_clear_pointer(&chart->disturbed, g_free);
}

/* Two digits of the calls that a bar of this @height stands for. */
static double calls_at(double height)
{
	double calls = ceil(pow(height, 3) - 0.01), unit = pow(10, MAX(floor(log10(calls)) - 1, 0));

	return round(calls / unit) * unit;
}

static void draw_bars(const struct chart *chart, int level, int height, struct pen *pen)
{
	double p99 = histogram_quantile(chart->histogram, 0.99, chart->step);
	double top = cbrt(chart->peak);
	char label[UNIT_TEXT_SIZE] = "";

	if ((height - 1 - level) % 3 == 0)
		unit_format(label, UNIT_COUNT, calls_at(top * (level + 1) / height), 0);
	pen_cell(pen, ROLE_FAINT, label, -(MARGIN - 1));
	pen_text(pen, ROLE_FAINT, " ");
	for (int x = 0; x < chart->columns; x++) {
		int eighths = ceil(cbrt(chart->calls[x]) / top * height * 8) - level * 8;
		enum role role = x > position(chart, p99) ? ROLE_BAD : ROLE_ACCENT;

		if (chart->disturbed[x] > chart->calls[x] / 2)
			role = ROLE_WARNING;
		pen_text(pen, role, glyphs()->rising[CLAMP(eighths, 0, 8)]);
	}
}

/* A round number, as short as it can be: "20ns", "1ms", "500k". */
static void format_round(char *buffer, double value, bool time)
{
	static const char *const times[] = { "ns", "us", "ms", "s" };
	static const char *const counts[] = { "", "k", "M", "G" };
	size_t unit = 0;

	for (; value > 999.5 && unit + 1 < G_N_ELEMENTS(times); unit++)
		value /= 1000;
	g_snprintf(buffer, UNIT_TEXT_SIZE, "%.4g%s", value, time ? times[unit] : counts[unit]);
}

static void draw_scale(const struct chart *chart, struct pen *pen, bool labels)
{
	static const double steps[] = { 1, 2, 5 };
	double unit = chart->tick_hz ? 1e9 / chart->tick_hz : 1;
	double decade = chart->columns / log10(chart->high / chart->low);
	size_t per_decade = decade >= 24 ? G_N_ELEMENTS(steps) : 1;
	int free_from = 0;

	if (!labels) {
		pen->x = MARGIN;
		pen_fill(pen, ROLE_FAINT, glyphs()->rule, MARGIN + chart->columns);
	}
	for (int power = floor(log10(chart->low * unit)); pow(10, power) <= chart->high * unit;
	     power++) {
		for (size_t i = 0; i < per_decade; i++) {
			double value = pow(10, power) * steps[i];
			int x = MARGIN + (int)position(chart, value / unit);
			char text[UNIT_TEXT_SIZE];
			int start;

			format_round(text, value, chart->tick_hz);
			start = MIN(x - (int)strlen(text) / 2, pen->end - (int)strlen(text));
			if (value < chart->low * unit || value > chart->high * unit ||
			    start < free_from)
				continue;
			pen->x = labels ? start : x;
			pen_text(pen, ROLE_FAINT, labels ? text : glyphs()->tick);
			free_from = start + strlen(text) + 1;
		}
	}
}

static void draw_percentiles(const struct chart *chart, struct pen *pen)
{
	static const struct {
		const char *name;
		double fraction;
	} marks[] = { { "p50", 0.5 }, { "p99", 0.99 }, { "max", 1 } };

	for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
		double value = histogram_quantile(chart->histogram, marks[i].fraction, chart->step);
		int x = MARGIN + (int)position(chart, value), length = strlen(marks[i].name);
		bool name_first = !i || x + 1 + length > pen->end;

		if (x - (name_first ? length : 0) <= pen->x)
			continue;
		pen->x = x - (name_first ? length : 0);
		pen_format(pen, ROLE_STRONG, "%s%s%s", name_first ? marks[i].name : "",
			   glyphs()->marker, name_first ? "" : marks[i].name);
	}
}

void chart_draw(const struct chart *chart, int line, int height, int y)
{
	struct pen pen = pen_at(y, 0);

	if (line < height)
		draw_bars(chart, height - 1 - line, height, &pen);
	else if (line < height + 2)
		draw_scale(chart, &pen, line > height);
	else
		draw_percentiles(chart, &pen);
}
