/* SPDX-License-Identifier: MIT */
/*
 * The source of frames. A thread of its own serves the session, takes snapshots and turns them into
 * frames, so that neither a key nor the profiled program waits for the other.
 */
#ifndef TOOLS_TOP_FEED_H
#define TOOLS_TOP_FEED_H

#include "tools/session/session.h"
#include "tools/top/frame.h"

struct feed;

/* What became of a request. */
struct reply {
	bool failed;
	char text[];
};

/**
 * feed_live() - watch a session, which is the feed's to use until feed_stop()
 * @delay_s:	between snapshots; or 0, for 1.5 s, and longer when they are costly
 * @eager:	someone is at the keys: make the first frames early, and prepare large ones
 */
struct feed *feed_live(struct session *session, double delay_s, bool eager,
		       const struct wish *wish);

/* Shows @profile, which must outlive the feed and its frames. */
struct feed *feed_saved(struct profile *profile, bool eager, const struct wish *wish);

/* Waits for the requests that were made, and frees @feed. */
void feed_stop(struct feed *feed);

/* Readable when there may be a frame or a reply. */
int feed_fd(const struct feed *feed);

/* The caller's, or NULL. No snapshot is taken while a frame waits, so no interval is lost. */
struct frame *feed_take_frame(struct feed *feed);
struct reply *feed_take_reply(struct feed *feed);

/* Takes over a reference: freeing a large frame would hold up a key. */
void feed_retire(struct feed *feed, struct frame *frame);

/* These return at once. A new frame follows if the figures change. */
void feed_wish(struct feed *feed, const struct wish *wish);

/* Counts from now on, for a reset or a mark. SPAN_INTERVAL drops the mark, SPAN_START both. */
void feed_count_from(struct feed *feed, enum span span);

/* These are answered by a reply. What is saved runs from the start or the last reset. */
void feed_save(struct feed *feed, const char *path);
void feed_toggle_probe(struct feed *feed, uint64_t function_key);

#endif
