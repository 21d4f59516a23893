// SPDX-License-Identifier: MIT
#include "tools/top/detail.h"
#include "tools/view/advice.h"

#define FEWEST_ROWS 3
#define TILE_GAP 2
#define WIDE 100
#define TALL 30

static const char *const row_layouts[SECTIONS] = {
	[SECTION_CALLERS] = "total%=3,total-bar=6,calls=1,total=2,mean=4,name",
	[SECTION_CALLEES] = "total%=3,total-bar=6,calls=1,total=2,mean=4,name",
	[SECTION_THREADS] = "total%=3,total-bar=9,calls=1,total=5,p50=4,p99=2,max=6,off-cpu=7,name",
};

struct detail *detail_new(void)
{
	struct detail *detail = g_new0(struct detail, 1);

	detail->trail = g_array_new(false, false, sizeof(uint64_t));
	detail->items = g_array_new(false, false, sizeof(struct item));
	detail->texts = g_ptr_array_new_with_free_func(g_free);
	return detail;
}

static void forget_page(struct detail *detail)
{
	g_array_set_size(detail->items, 0);
	g_ptr_array_set_size(detail->texts, 0);
	for (int section = 0; section < SECTIONS; section++)
		g_clear_pointer(&detail->fields[section], g_ptr_array_unref);
	g_clear_pointer(&detail->tiles, g_ptr_array_unref);
	g_clear_pointer(&detail->all_fields, g_ptr_array_unref);
	chart_clear(&detail->chart);
}

void detail_free(struct detail *detail)
{
	forget_page(detail);
	g_array_unref(detail->trail);
	g_array_unref(detail->items);
	g_ptr_array_unref(detail->texts);
	g_free(detail);
}

static void add(struct detail *detail, struct item item)
{
	g_array_append_val(detail->items, item);
}

static void add_text(struct detail *detail, const char *text)
{
	unsigned int first = detail->texts->len;

	text_wrap(detail->texts, text, MAX(detail->width - 2, 1));
	for (unsigned int i = first; i < detail->texts->len; i++)
		add(detail, (struct item){ .data = detail->texts->pdata[i] });
}

int detail_tiles_end(const struct detail *detail, int first)
{
	int end = first, x = -TILE_GAP;

	for (; end < (int)detail->tiles->len; end++) {
		x += TILE_GAP + ((struct field *)detail->tiles->pdata[end])->column.width;
		if (x > detail->width && end > first)
			break;
	}
	return end;
}

static void add_tiles(struct detail *detail, const struct figures *figures)
{
	g_autofree char *layout =
		g_strconcat(detail->width >= WIDE ? "min,p50,p90,p99,p99.9,max," : "p50,p99,max,",
			    figures->frame->sparklines ? "calls/s" : "calls",
			    ",self%,self,total,off-cpu,*", NULL);

	detail->tiles = fields_pick(detail->all_fields, layout);
	for (unsigned int i = detail->tiles->len; i--;)
		if (((struct field *)detail->tiles->pdata[i])->kind != FIELD_COLUMN)
			g_ptr_array_remove_index(detail->tiles, i);
	for (int i = 0; i < (int)detail->tiles->len; i = detail_tiles_end(detail, i)) {
		add(detail, (struct item){ .kind = ITEM_TILE_TITLES, .number = i });
		add(detail, (struct item){ .kind = ITEM_TILE_VALUES, .number = i });
	}
}

static void add_chart(struct detail *detail, const struct figures *figures)
{
	struct view *view = figures->frame->view;
	uint32_t function = detail->row->id;
	g_autofree char *tail = advice_tail(view, function, figures->in_ticks);

	detail->event %= view->profile->nr_events;
	detail->chart_height = CLAMP(detail->height / 4, 3, 12);
	if (!view_calls_known(view, detail->row)) {
		add_text(detail,
			 "Single calls are not measured: this function is known from samples.");
		return;
	}
	add(detail, (struct item){ .kind = ITEM_LEGEND });
	if (!view_histogram(view, function, detail->event)->weight) {
		/* The same room as a chart, or the page would jump with each idle interval. */
		add_text(
			detail,
			figures->frame->span == SPAN_INTERVAL
				? "No call was timed in this interval. F7 shows all since the start."
				: "No call has returned and been timed.");
		for (int i = 0;
		     !figures->frame->ended && i < detail->chart_height + CHART_AXIS_LINES; i++)
			add_text(detail, "");
		return;
	}
	chart_init(&detail->chart, figures, function, detail->event, detail->width);
	for (int line = 0; line < detail->chart_height + CHART_AXIS_LINES; line++)
		add(detail, (struct item){ .kind = ITEM_CHART, .number = line });
	if (tail)
		*tail = g_ascii_toupper(*tail);
	add_text(detail, tail ?: "");
}

static void add_slow_call(struct detail *detail, const struct profile *profile,
			  const struct profile_slow_call *call)
{
	uint64_t key = (call->when_ns ^ call->ticks << 20) | 1ULL << 62;

	add(detail, (struct item){ .kind = ITEM_SLOW_CALL, .data = call, .key = key });
	if (key == detail->spelled_out) {
		g_autofree char *path = advice_path(profile, call->path);

		add_text(detail, path);
	}
}

static void add_section(struct detail *detail, const struct figures *figures, enum section section,
			const GPtrArray *list, int room)
{
	struct frame *frame = figures->frame;
	int shown = detail->unfolded[section] || (int)list->len <= room ? (int)list->len : room - 1;

	if (!list->len)
		return;
	if (row_layouts[section]) {
		detail->fields[section] = fields_pick(detail->all_fields, row_layouts[section]);
		fields_fit(detail->fields[section], detail->width, MAX(detail->width / 3, 18),
			   NULL);
	}
	if (detail->height >= TALL)
		add_text(detail, "");
	add(detail, (struct item){ .kind = ITEM_HEADING, .section = section });
	for (int i = 0; i < shown; i++) {
		if (section == SECTION_SLOWEST)
			add_slow_call(detail, frame->profile, list->pdata[i]);
		else
			add(detail,
			    (struct item){ .kind = ITEM_ROW,
					   .section = section,
					   .data = list->pdata[i],
					   .key = frame_row_key(frame, list->pdata[i], section) });
	}
	if (shown < (int)list->len)
		add(detail, (struct item){ .kind = ITEM_MORE,
					   .section = section,
					   .number = list->len - shown,
					   .key = section + 1 });
}

/* The most rows that each section can have if all are to be on the screen. */
static int room_for_rows(GPtrArray *const lists[SECTIONS], int lines)
{
	for (int room = lines; room > FEWEST_ROWS; room--) {
		int needed = 0;

		for (int section = 0; section < SECTIONS; section++)
			if (lists[section]->len)
				needed += 1 + MIN((int)lists[section]->len, room);
		if (needed <= lines)
			return room;
	}
	return FEWEST_ROWS;
}

static void add_sections(struct detail *detail, const struct figures *figures)
{
	struct view *view = figures->frame->view;
	uint32_t function = detail->row->id;
	GPtrArray *lists[SECTIONS] = {
		[SECTION_SLOWEST] = view_slow_calls(view, function),
		[SECTION_CALLERS] = view_callers(view, function),
		[SECTION_CALLEES] = view_callees(view, function),
		[SECTION_THREADS] = view_function_threads(view, function),
	};
	int room = room_for_rows(lists, detail->height - (int)detail->items->len -
						(detail->height >= TALL ? SECTIONS : 0));

	for (int section = 0; section < SECTIONS; section++) {
		if (section != SECTION_SLOWEST)
			column_sort(view, column_find(view, "total", NULL), false, lists[section]);
		add_section(detail, figures, section, lists[section], room);
		g_ptr_array_unref(lists[section]);
	}
}

void detail_build(struct detail *detail, const struct figures *figures, int width, int height)
{
	struct frame *frame = figures->frame;
	uint32_t function =
		frame_find(frame, g_array_index(detail->trail, uint64_t, detail->trail->len - 1));
	const struct profile_function *entry;

	forget_page(detail);
	detail->width = width;
	detail->height = height;
	detail->in_ticks = figures->in_ticks;
	detail->row = function == PROFILE_NONE ? NULL : frame->view->functions[function];
	if (!detail->row) {
		add_text(detail, "This function has not run in what is shown.");
		return;
	}
	entry = &frame->profile->functions[function];
	detail->all_fields = fields_all(figures);
	add_tiles(detail, figures);
	if (*entry->skip_reason) {
		g_autofree char *reason = g_strconcat("No probe: ", entry->skip_reason, NULL);

		add_text(detail, reason);
	}
	add_chart(detail, figures);
	add_sections(detail, figures);
}
