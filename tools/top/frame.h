/* SPDX-License-Identifier: MIT */
/* The figures behind one refresh of the screen. */
#ifndef TOOLS_TOP_FRAME_H
#define TOOLS_TOP_FRAME_H

#include "tools/top/history.h"
#include "tools/view/column.h"

#define COLUMN_NAME_SIZE 128

/* The stretch of time that a frame covers. */
enum span {
	SPAN_INTERVAL,
	SPAN_START,
	SPAN_RESET,
	SPAN_MARK,
};

/* What the user has asked to see. */
struct wish {
	bool interval;
	bool undisturbed;
	bool paused;
	bool by_thread; /* the screen tells threads apart */
	uint64_t only;	/* the key of the one thread or process to show, or 0 */
	char sort[COLUMN_NAME_SIZE];
	bool reverse;
};

/*
 * Indexes change from one frame to the next, so whatever must be found again has a key: a hash of
 * its identity, never 0.
 */
struct frame {
	struct profile *profile;
	bool owns_profile;
	struct view *view;
	struct wish wish;
	enum span span;
	uint64_t number;	      /* of the snapshot that it was made from, from 1 */
	uint64_t elapsed_ns;	      /* since the recording began, as slow calls count */
	bool ended;		      /* no newer snapshot will come */
	uint64_t *keys;		      /* by function */
	struct sparkline *sparklines; /* by function; NULL for a saved profile */
	GPtrArray *functions;	      /* their rows, in the order of the wish */
	GPtrArray *notes;
	GHashTable *by_key;
	GHashTable *values; /* by column: its value for each function, once worked out */
};

/* The keys of all functions, for the caller to free. */
uint64_t *frame_keys(const struct profile *profile);

/* @history may be NULL. The caller fills in the fields that tell where the profile came from. */
struct frame *frame_new(struct profile *profile, const struct wish *wish,
			const struct history *history);
struct frame *frame_ref(struct frame *frame);
void frame_unref(struct frame *frame);

/* Whether its figures take so long to work out that a key would be kept waiting. */
bool frame_is_large(const struct frame *frame);

/* Works out ahead of time what the next key may ask for. */
void frame_prepare(struct frame *frame);

/* Puts frame->functions in order. */
void frame_sort(struct frame *frame, const struct column *column, bool reverse);

/* The key of a row under the row with the key @parent, or 0. A function's row has its own key. */
uint64_t frame_row_key(const struct frame *frame, const struct view_row *row, uint64_t parent);

/* The function with @key, or PROFILE_NONE. */
uint32_t frame_find(struct frame *frame, uint64_t key);

#endif
