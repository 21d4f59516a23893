/* SPDX-License-Identifier: MIT */
/*
 * Numbers and strings in a zstd frame. The same calls write or read, so the layout of a file is
 * spelled out once. After a failure reads give 0 and writes do nothing.
 */
#ifndef TOOLS_PROFILE_CODEC_H
#define TOOLS_PROFILE_CODEC_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <zstd.h>

#define CODEC_BUFFER (1 << 17)
#define CODEC_LONGEST_NUMBER 10
#define CODEC_LONGEST_STRING (1 << 24)

enum codec_state {
	CODEC_GOOD,
	CODEC_CUT,
	CODEC_DAMAGED
};

struct codec {
	uint8_t *at, *end; /* in plain */
	bool reading;
	bool frame_ended;
	enum codec_state state;
	FILE *file;
	ZSTD_CCtx *compressor;
	ZSTD_DCtx *decompressor;
	ZSTD_inBuffer input;
	GString *text;
	uint8_t plain[CODEC_BUFFER];
	uint8_t packed[CODEC_BUFFER];
};

struct codec *codec_open(FILE *file, bool reading);

/* Ends the frame, or checks that the frame and the file end here with the right checksum. */
enum codec_state codec_close(struct codec *codec);

/* Marks the input as damaged unless @good. Returns whether all is well so far. */
static inline bool codec_require(struct codec *codec, bool good)
{
	if (!good && codec->reading && codec->state == CODEC_GOOD)
		codec->state = CODEC_DAMAGED;
	return codec->state == CODEC_GOOD;
}

/* Empties the buffer when writing, and fills it when reading. */
void codec_turn_over(struct codec *codec);

/* Writes and returns @value, or returns the number read. */
static inline uint64_t codec_number(struct codec *codec, uint64_t value)
{
	uint8_t *at;

	if (codec->end - codec->at < CODEC_LONGEST_NUMBER)
		codec_turn_over(codec);
	at = codec->at;
	if (!codec->reading) {
		uint64_t rest = value;

		for (; rest >= 0x80; rest >>= 7)
			*at++ = rest | 0x80;
		*at++ = rest;
		codec->at = at;
		return value;
	}
	value = 0;
	for (int shift = 0; shift < 64 && at < codec->end; shift += 7) {
		value |= (uint64_t)(*at & 0x7f) << shift;
		if (!(*at++ & 0x80)) {
			codec->at = at;
			return value;
		}
	}
	codec_require(codec, false);
	return 0;
}

/* Likewise. With its bytes reversed a round number starts with zeros, and so is short. */
static inline double codec_real(struct codec *codec, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	bits = __builtin_bswap64(codec_number(codec, __builtin_bswap64(bits)));
	memcpy(&value, &bits, sizeof(bits));
	return value;
}

/* Likewise. A string that was read holds until the next one. */
const char *codec_string(struct codec *codec, const char *text);

#endif
