// SPDX-License-Identifier: MIT
/* The buffers between a profile's numbers and zstd. */
#include "tools/profile/codec.h"

#define COMPRESSION_LEVEL 1

struct codec *codec_open(FILE *file, bool reading)
{
	struct codec *codec = g_malloc(sizeof(*codec));

	memset(codec, 0, offsetof(struct codec, plain));
	codec->file = file;
	codec->reading = reading;
	codec->at = codec->plain;
	codec->end = codec->plain + (reading ? 0 : CODEC_BUFFER);
	codec->text = g_string_new(NULL);
	if (reading)
		codec->decompressor = ZSTD_createDCtx();
	else
		codec->compressor = ZSTD_createCCtx();
	if (!codec->compressor && !codec->decompressor)
		g_error("out of memory");
	if (!reading) {
		ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_checksumFlag, 1);
		ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel,
				       COMPRESSION_LEVEL);
	}
	return codec;
}

static void drain(struct codec *codec, ZSTD_EndDirective directive)
{
	ZSTD_inBuffer input = { .src = codec->plain, .size = codec->at - codec->plain };
	size_t left;

	do {
		ZSTD_outBuffer output = { .dst = codec->packed, .size = CODEC_BUFFER };

		left = ZSTD_compressStream2(codec->compressor, &output, &input, directive);
		if (ZSTD_isError(left))
			g_error("cannot compress: %s", ZSTD_getErrorName(left));
		fwrite(codec->packed, 1, output.pos, codec->file);
	} while (directive == ZSTD_e_end ? left : input.pos < input.size);
	codec->at = codec->plain;
}

static void fill(struct codec *codec)
{
	ZSTD_outBuffer output = { .dst = codec->plain,
				  .size = CODEC_BUFFER,
				  .pos = codec->end - codec->at };

	memmove(codec->plain, codec->at, output.pos);
	while (!codec->frame_ended && codec->state == CODEC_GOOD &&
	       output.pos < CODEC_LONGEST_NUMBER) {
		size_t before = output.pos, result;

		if (codec->input.pos == codec->input.size)
			codec->input = (ZSTD_inBuffer){
				.src = codec->packed,
				.size = fread(codec->packed, 1, CODEC_BUFFER, codec->file),
			};
		result = ZSTD_decompressStream(codec->decompressor, &output, &codec->input);
		codec->frame_ended = !result;
		if (ZSTD_isError(result))
			codec->state = CODEC_DAMAGED;
		else if (result && !codec->input.size && output.pos == before)
			codec->state = CODEC_CUT;
	}
	codec->at = codec->plain;
	codec->end = codec->plain + (codec->state == CODEC_GOOD ? output.pos : 0);
}

void codec_turn_over(struct codec *codec)
{
	if (codec->reading)
		fill(codec);
	else
		drain(codec, ZSTD_e_continue);
}

enum codec_state codec_close(struct codec *codec)
{
	enum codec_state state;

	if (codec->reading) {
		if (codec_require(codec, codec->at == codec->end))
			fill(codec);
		codec_require(codec, codec->at == codec->end && codec->frame_ended &&
					     codec->input.pos == codec->input.size &&
					     fgetc(codec->file) == EOF);
	} else {
		drain(codec, ZSTD_e_end);
	}
	state = codec->state;
	ZSTD_freeCCtx(codec->compressor);
	ZSTD_freeDCtx(codec->decompressor);
	g_string_free(codec->text, true);
	g_free(codec);
	return state;
}

const char *codec_string(struct codec *codec, const char *text)
{
	uint64_t length = codec_number(codec, text ? strnlen(text, CODEC_LONGEST_STRING) : 0);

	g_string_truncate(codec->text, 0);
	codec_require(codec, length <= CODEC_LONGEST_STRING);
	for (size_t done = 0, part; done < length; done += part) {
		if (codec->at == codec->end)
			codec_turn_over(codec);
		if (!codec_require(codec, codec->at < codec->end))
			break;
		part = MIN(length - done, (size_t)(codec->end - codec->at));
		if (codec->reading)
			g_string_append_len(codec->text, (char *)codec->at, part);
		else if (text)
			memcpy(codec->at, text + done, part);
		codec->at += part;
	}
	return codec->reading ? codec->text->str : text;
}
