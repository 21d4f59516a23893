/* SPDX-License-Identifier: MIT */
/* The columns of a table: those that every view has, and a few that only top can fill. */
#ifndef TOOLS_TOP_FIELD_H
#define TOOLS_TOP_FIELD_H

#include "tools/top/draw.h"
#include "tools/top/frame.h"
#include "tools/view/column.h"

/* What cells are filled from. */
struct figures {
	struct frame *frame;
	struct frame *mark; /* the moment to compare with, or NULL */
	bool in_ticks;
};

enum field_kind {
	FIELD_COLUMN,
	FIELD_CHANGE, /* of its base since the mark */
	FIELD_BAR,    /* draws its base */
	FIELD_HISTORY,
};

struct field {
	struct column column; /* comes first, so that a field passes for a column */
	enum field_kind kind;
	const struct column *base;
	const struct column *marked; /* the base, in the frame of the mark; or NULL */
	char *own_name, *own_title;
};

/* Every struct field * that @figures can fill. They last as long as its frame. */
GPtrArray *fields_all(const struct figures *figures);

/* By name or title, in any case; or NULL. */
struct field *field_find(const GPtrArray *fields, const char *name);

/**
 * fields_pick() - those of @all that @layout names, in its order
 * @layout:	names with commas between. "NAME=N" gives way before those of a lower N when room
 *		is short. "?NAME" shows only if it is standard for this profile. "*" stands for
 *		the standard columns of other events, and of ranks.
 */
GPtrArray *fields_pick(GPtrArray *all, const char *layout);

/* Drops fields until the rest fit in @width cells. */
void fields_fit(GPtrArray *fields, int width, int name_width, const struct field *keep);

bool field_is_name(const struct field *field);
void field_sort(const struct figures *figures, const struct field *field, bool reverse,
		GPtrArray *rows);

/* Draws the title in the field's width. @arrow, unless NULL, says that the table is sorted by it.
 */
void field_draw_title(const struct field *field, struct pen *pen, enum role role,
		      const char *arrow);

/* Draws one cell, but not of the name. */
void field_draw(const struct figures *figures, const struct field *field, struct pen *pen,
		const struct view_row *row);

#endif
