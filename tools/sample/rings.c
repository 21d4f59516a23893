// SPDX-License-Identifier: MIT
#include "tools/sample/rings.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/sample/sample.h"
#include "tools/util/task.h"

/* Past this the rings are left to fill, and the kernel counts what is lost. */
#define BACKLOG_MAX (256 << 20)

/* A burst may leave this much allocated. */
#define SPARE_MAX (16 << 20)

struct ring {
	struct perf_event_mmap_page *page;
	const uint8_t *data;
	size_t size;
};

struct entry {
	uint64_t time;
	uint32_t offset, size;
};

struct backlog {
	GByteArray *bytes;
	GArray *entries;
};

struct rings {
	GArray *rings;
	int epoll, stop;
	GThread *thread;
	GMutex mutex; /* for the rings' tails and @backlog */
	struct backlog backlog, spare;
};

static struct backlog backlog_new(void)
{
	return (struct backlog){ .bytes = g_byte_array_new(),
				 .entries = g_array_new(false, false, sizeof(struct entry)) };
}

static void backlog_free(struct backlog *backlog)
{
	g_byte_array_unref(backlog->bytes);
	g_array_unref(backlog->entries);
}

/* Returns where the record goes. */
static uint8_t *backlog_add(struct backlog *backlog, uint64_t time, size_t size)
{
	struct entry entry = { .time = time, .offset = backlog->bytes->len, .size = size };

	g_byte_array_set_size(backlog->bytes, entry.offset + (size + 7) / 8 * 8);
	g_array_append_val(backlog->entries, entry);
	return backlog->bytes->data + entry.offset;
}

struct rings *rings_new(void)
{
	struct rings *rings = g_new0(struct rings, 1);

	rings->rings = g_array_new(false, false, sizeof(struct ring));
	rings->epoll = epoll_create1(EPOLL_CLOEXEC);
	rings->stop = eventfd(0, EFD_CLOEXEC);
	rings->backlog = backlog_new();
	rings->spare = backlog_new();
	epoll_ctl(rings->epoll, EPOLL_CTL_ADD, rings->stop,
		  &(struct epoll_event){ .events = EPOLLIN, .data.u32 = 1 });
	return rings;
}

void rings_free(struct rings *rings)
{
	if (rings->thread) {
		eventfd_write(rings->stop, 1);
		g_thread_join(rings->thread);
	}
	for (size_t i = 0; i < rings->rings->len; i++) {
		struct ring *ring = &g_array_index(rings->rings, struct ring, i);

		munmap(ring->page, getpagesize() + ring->size);
	}
	close(rings->stop);
	close(rings->epoll);
	backlog_free(&rings->backlog);
	backlog_free(&rings->spare);
	g_array_unref(rings->rings);
	g_free(rings);
}

int rings_add(struct rings *rings, int fd, size_t size)
{
	struct ring ring = { .size = size };

	if (rings->epoll < 0 || rings->stop < 0)
		return -EMFILE;
	ring.page = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring.page == MAP_FAILED)
		return -errno;
	ring.data = (const uint8_t *)ring.page + getpagesize();
	g_array_append_val(rings->rings, ring);

	/*
	 * By edge: the event hangs up when its own thread ends, while others still fill the ring.
	 */
	epoll_ctl(rings->epoll, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
	return 0;
}

static uint64_t word_at(const struct ring *ring, uint64_t position)
{
	return *(const uint64_t *)(ring->data + (position & (ring->size - 1)));
}

/* A sample has room for the largest stack, of which most is unused. */
static size_t useful_size(const struct ring *ring, uint64_t start, size_t size)
{
	size_t at = sizeof(struct sample_record) +
		    8 * word_at(ring, start + offsetof(struct sample_record, depth));

	if (word_at(ring, start + at) != PERF_SAMPLE_REGS_ABI_NONE)
		at += 8 * __builtin_popcountll(PERF_REGISTERS);
	at += 8;
	return at + 8 + (word_at(ring, start + at) ? word_at(ring, start + size - 8) : 0);
}

static void empty_ring(struct ring *ring, struct backlog *backlog)
{
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->page->data_tail;

	while (tail != head && backlog->bytes->len < BACKLOG_MAX) {
		size_t at = tail & (ring->size - 1), first;
		const struct perf_event_header *header = (const void *)(ring->data + at);
		bool is_sample = header->type == PERF_RECORD_SAMPLE;
		size_t size = is_sample ? useful_size(ring, tail, header->size) : header->size;

		/* Other records end with their time and their id. */
		uint8_t *to = backlog_add(
			backlog,
			word_at(ring, tail + (is_sample ? offsetof(struct sample_record, time)
							: size - 16)),
			size);

		first = MIN(size, ring->size - at);
		memcpy(to, header, first);
		memcpy(to + first, ring->data, size - first);
		tail += header->size;
	}
	__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
}

static void empty_rings(struct rings *rings)
{
	for (size_t i = 0; i < rings->rings->len; i++)
		empty_ring(&g_array_index(rings->rings, struct ring, i), &rings->backlog);
}

static void *keep_clear(void *data)
{
	struct epoll_event event = {};
	struct rings *rings = data;

	while (!event.data.u32) {
		epoll_wait(rings->epoll, &event, 1, -1);
		g_mutex_lock(&rings->mutex);
		empty_rings(rings);
		g_mutex_unlock(&rings->mutex);
	}
	return NULL;
}

void rings_start(struct rings *rings)
{
	/* If no thread is to be had, more samples are lost, and counted. */
	rings->thread = task_start_thread("percall-rings", keep_clear, rings, NULL);
}

static int by_time(const void *a, const void *b)
{
	const struct entry *left = a, *right = b;

	return (left->time > right->time) - (left->time < right->time);
}

void rings_drain(struct rings *rings,
		 void (*take)(void *data, const struct perf_event_header *record, size_t size),
		 void *data)
{
	/* What a record from before now depends on, such as a mapping, is in some ring already. */
	uint64_t horizon = sample_clock_ns();
	struct backlog batch;

	g_mutex_lock(&rings->mutex);
	empty_rings(rings);
	batch = rings->backlog;
	rings->backlog = rings->spare;
	g_mutex_unlock(&rings->mutex);

	g_array_sort(batch.entries, by_time);
	for (size_t i = 0; i < batch.entries->len; i++) {
		const struct entry *entry = &g_array_index(batch.entries, struct entry, i);
		const void *record = batch.bytes->data + entry->offset;

		/* A time from beyond now is from another time namespace, and no guide. */
		if (entry->time <= horizon || entry->time > sample_clock_ns()) {
			take(data, record, entry->size);
			continue;
		}
		g_mutex_lock(&rings->mutex);
		memcpy(backlog_add(&rings->backlog, entry->time, entry->size), record, entry->size);
		g_mutex_unlock(&rings->mutex);
	}

	if (batch.bytes->len > SPARE_MAX) {
		backlog_free(&batch);
		batch = backlog_new();
	}
	g_byte_array_set_size(batch.bytes, 0);
	g_array_set_size(batch.entries, 0);
	rings->spare = batch;
}
