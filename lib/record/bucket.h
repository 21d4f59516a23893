/* SPDX-License-Identifier: MIT */
/*
 * The buckets of every per-call histogram, live or saved. Values below 64 have a bucket each.
 * Above that each power of two is cut into 32, so a bucket's middle is within 1.6% of its values.
 */
#ifndef LIB_RECORD_BUCKET_H
#define LIB_RECORD_BUCKET_H

#include <stdint.h>

#define BUCKET_ROW_BITS 5
#define BUCKETS_PER_ROW (1U << BUCKET_ROW_BITS)
/* Reaches 2^52: 20 days of ticks at 2.6 GHz. Larger values share the last bucket. */
#define BUCKET_ROWS 48
#define BUCKET_COUNT (BUCKET_ROWS * BUCKETS_PER_ROW)

static inline unsigned int bucket_of(uint64_t value)
{
	unsigned int shift = 63 - BUCKET_ROW_BITS - __builtin_clzll(value | BUCKETS_PER_ROW);
	unsigned int bucket = (shift << BUCKET_ROW_BITS) + (unsigned int)(value >> shift);

	return bucket < BUCKET_COUNT ? bucket : BUCKET_COUNT - 1;
}

/* The smallest value in @bucket. bucket_low(bucket + 1) is the first value past it. */
static inline uint64_t bucket_low(unsigned int bucket)
{
	unsigned int row = bucket >> BUCKET_ROW_BITS;

	if (!row)
		return bucket;
	return (uint64_t)(BUCKETS_PER_ROW + bucket % BUCKETS_PER_ROW) << (row - 1);
}

#endif
