// SPDX-License-Identifier: MIT
/*
 * Making a segment, joining one, and keeping it switched on. Viewers know of each other through
 * locks on the segment's file, which the kernel drops however a viewer ends.
 */
#include "tools/live/internal.h"
#include "tools/util/message.h"

#include <fcntl.h>
#include <percall/arch.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Only the pages that are used take memory. This much is for functions and histograms. */
#define BYTES_BESIDE_PATHS (1ULL << 30)

#define SETUP_BYTE 0
#define VIEWER_BYTE 1

/* Long enough for a running probe to notice that recording has stopped. */
#define SETTLE_US 20000

uint64_t live_timer(const struct segment_settings *settings)
{
	return settings->plan.no_timer ? g_get_monotonic_time() * 1000ULL : percall_timer();
}

static uint32_t bytes_for(const struct segment_settings *settings)
{
	uint64_t each = sizeof(struct segment_node) + sizeof(struct segment_figures) +
			segment_slots(&settings->plan) * sizeof(struct segment_sum);
	uint64_t bytes = MIN(BYTES_BESIDE_PATHS + settings->max_paths * each, SEGMENT_MAX_BYTES);
	struct rlimit limit;

	/* A file past the one limit raises SIGXFSZ; under the other, leave room for more processes.
	 */
	if (!getrlimit(RLIMIT_FSIZE, &limit))
		bytes = MIN(bytes, limit.rlim_cur);
	if (!getrlimit(RLIMIT_AS, &limit))
		bytes = MIN(bytes, limit.rlim_cur / 16);
	return bytes & -(uint64_t)SEGMENT_HEADER_BYTES;
}

/* Starts a new generation in the segment behind @fd, whose recording is off. */
static bool switch_on(int fd, struct segment_header *header, const struct live_options *options,
		      bool leased, GError **error)
{
	struct segment_settings settings = {
		.plan = *options->plan,
		.max_paths = options->max_paths ?: SEGMENT_DEFAULT_PATHS,
		.mode = options->exact || options->trace ? SEGMENT_EXACT : SEGMENT_AUTO,
		.leased = leased,
	};
	struct stat status;

	if (options->trace)
		settings.trace_ticks =
			MAX(options->trace_threshold_ns * 1e-9 * settings.plan.tick_hz, 1);
	settings.bytes = bytes_for(&settings);
	if (settings.bytes <= SEGMENT_HEADER_BYTES)
		return fail(error, "ulimit -f or -v leaves no room for the memory to record in");
	if (fstat(fd, &status) ||
	    (status.st_size < settings.bytes && ftruncate(fd, settings.bytes)))
		return fail(error, "cannot get memory to record in: %s", g_strerror(errno));
	for (unsigned int i = 0; i < SEGMENT_PC_TABLES; i++)
		if (header->pcs[i])
			fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, header->pcs[i],
				  segment_pcs(i) * sizeof(struct segment_pc));

	header->settings = settings;
	header->start_timer = live_timer(&settings);
	header->paths = 0;
	header->room = settings.bytes;	      /* a limit of the process's may be gone by now */
	header->troubles &= SEGMENT_CONFINED; /* which is for good */
	header->nr_spans = header->lost_threads = header->lost_calls = header->lost_samples = 0;
	memset(header->unbalanced, 0, sizeof(header->unbalanced));
	header->generation++;
	__atomic_fetch_or(&header->epoch, 1, __ATOMIC_RELEASE);
	return true;
}

static bool is_sound(struct segment_settings *settings)
{
	struct percall_plan *plan = &settings->plan;

	if (!plan->count || plan->count > PERCALL_MAX_EVENTS || plan->turns > PERCALL_MAX_EVENTS ||
	    !plan->tick_hz || plan->source >= PERCALL_SOURCES)
		return false;
	for (unsigned int i = 0; i < plan->count; i++) {
		plan->events[i].name[PERCALL_EVENT_NAME_SIZE - 1] = 0;
		if (plan->turns < 2 || plan->events[i].turn >= plan->turns)
			plan->events[i].turn = PERCALL_EVERY_TURN;
	}
	return !strcmp(plan->events[0].name, "ticks");
}

struct live *live_open(pid_t pid, int fd, struct filter *filter, GError **error)
{
	static unsigned int serial;
	struct live *live = g_new0(struct live, 1);
	struct stat status = {};

	live->pid = pid;
	live->fd = fd;
	live->filter = filter;
	live->serial = serial++;
	live->modules = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)live_module_free);
	live->functions_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	live->functions = g_ptr_array_new_with_free_func(g_free);
	live->outside = g_new0(struct live_function, 1);
	g_ptr_array_add(live->functions, live->outside);
	live->trees_by_offset = g_hash_table_new(NULL, NULL);
	live->trees = g_ptr_array_new_with_free_func((GDestroyNotify)live_tree_free);
	live->strings = g_string_chunk_new(4096);

	fstat(fd, &status);
	live->size = MIN(status.st_size, SEGMENT_MAX_BYTES);
	live->base = mmap(NULL, live->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (live->base == MAP_FAILED) {
		live->base = NULL;
		fail(error, "cannot map the memory to record in: %s", g_strerror(errno));
		goto err_free;
	}
	madvise(live->base, live->size, MADV_DONTDUMP);
	live->header = (void *)live->base;
	live->settings = live->header->settings;
	if (!is_sound(&live->settings)) {
		fail(error, "process %d has damaged the memory that it records in", pid);
		goto err_free;
	}
	live->slots = segment_slots(&live->settings.plan);
	live->generation = live->header->generation;
	live->start_timer = live->header->start_timer;
	live->start_ns = g_get_real_time() * 1000 -
			 live_count(live_ns(live, live_timer(&live->settings) - live->start_timer));
	return live;

err_free:
	live_free(live);
	return NULL;
}

static struct segment_header *map_header(int fd, GError **error)
{
	void *header = mmap(NULL, SEGMENT_HEADER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (header != MAP_FAILED)
		return header;
	fail(error, "cannot map the memory to record in: %s", g_strerror(errno));
	return NULL;
}

static bool fill_new(int fd, const struct live_options *options, GError **error)
{
	struct segment_header *header = map_header(fd, error);
	bool done;

	if (!header)
		return false;
	done = switch_on(fd, header, options, false, error);
	if (done) {
		header->version = SEGMENT_VERSION;
		header->magic = SEGMENT_MAGIC;
	}
	munmap(header, SEGMENT_HEADER_BYTES);
	return done;
}

struct live *live_create(pid_t pid, const struct live_options *options, int *fd, GError **error)
{
	/* The name tells a second viewer whose descriptors to look through. */
	g_autofree char *name = g_strdup_printf(SEGMENT_NAME ":%d", getpid());
	struct rlimit files;
	struct live *live;
	int own = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (own < 0 || fchmod(own, 0600) || fcntl(own, F_ADD_SEALS, F_SEAL_SHRINK)) {
		fail(error, "cannot get memory to record in: %s", g_strerror(errno));
		goto err_close;
	}
	if (!fill_new(own, options, error))
		goto err_close;
	live = live_open(pid, own, options->filter, error);
	if (!live)
		return NULL;

	/* Descriptors are kept only while there are plenty. */
	*fd = getrlimit(RLIMIT_NOFILE, &files) || (rlim_t)own > files.rlim_cur / 4
		      ? -1
		      : fcntl(own, F_DUPFD_CLOEXEC, 0);
	if (*fd < 0) {
		*fd = own;
		live->fd = -1;
	}
	return live;

err_close:
	if (own >= 0)
		close(own);
	return NULL;
}

static bool lock_byte(int fd, int byte, short type)
{
	return !fcntl(fd, F_OFD_SETLK,
		      &(struct flock){ .l_type = type, .l_start = byte, .l_len = 1 });
}

/* Never blocks for long: the process itself could hold the lock. */
static bool lock_setup(int fd)
{
	for (int tries = 0; tries < 200; tries++) {
		if (lock_byte(fd, SETUP_BYTE, F_WRLCK))
			return true;
		g_usleep(5000);
	}
	return false;
}

static bool has_other_viewers(int fd)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = VIEWER_BYTE, .l_len = 1 };

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

/* Moves the epoch on if recording is not as @on says. Returns whether it did. */
static bool set_recording(struct segment_header *header, bool on)
{
	uint32_t epoch = READ_ONCE(header->epoch);

	return (epoch & 1) != on &&
	       __atomic_compare_exchange_n(&header->epoch, &epoch, epoch + 1, false,
					   __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

static bool join(pid_t pid, int fd, struct segment_header *header,
		 const struct live_options *options, GError **error)
{
	if (header->magic != SEGMENT_MAGIC || header->version != SEGMENT_VERSION)
		return fail(
			error,
			"process %d has the libpercall of another release; use that release's percall",
			pid);
	if (header->epoch & 1 && !header->settings.leased)
		return true;
	if (!lock_setup(fd))
		return fail(error, "another percall is stuck while attaching to process %d", pid);
	if (!has_other_viewers(fd)) {
		if (set_recording(header, false))
			g_usleep(SETTLE_US);
		if (!switch_on(fd, header, options, true, error))
			return false;
	}
	lock_byte(fd, VIEWER_BYTE, F_RDLCK);
	lock_byte(fd, SETUP_BYTE, F_UNLCK);
	return true;
}

struct live *live_join(pid_t pid, const struct live_options *options, GError **error)
{
	int fd = live_find(pid, error);
	struct segment_header *header = fd < 0 ? NULL : map_header(fd, error);
	bool joined = header && join(pid, fd, header, options, error);
	struct live *live;

	if (header)
		munmap(header, SEGMENT_HEADER_BYTES);
	if (!joined) {
		if (fd >= 0)
			close(fd);
		return NULL;
	}
	live = live_open(pid, fd, options->filter, error);
	if (live)
		live->leased = live->settings.leased;
	return live;
}

void live_step(struct live *live)
{
	if (live->leased) {
		__atomic_fetch_add(&live->header->heartbeat, 1, __ATOMIC_RELAXED);
		live->lapsed |= set_recording(live->header, true);
	}
	/* Files are opened while they are sure to be there. */
	live_modules_update(live);
	/* A viewer polls as it reads. "run" must know before a crash takes the threads away. */
	if (!live->leased && !live->ended && g_get_monotonic_time() - live->polled_us > 90000)
		live_poll_threads(live);
}

bool live_shared(struct live *live)
{
	return live->fd >= 0 && has_other_viewers(live->fd);
}

bool live_leave(struct live *live)
{
	bool last = false;

	if (live->ended)
		return false;
	live_poll_threads(live);
	live->ended = true;
	if (live->leased && lock_setup(live->fd)) {
		lock_byte(live->fd, VIEWER_BYTE, F_UNLCK);
		last = !has_other_viewers(live->fd);
		if (last)
			set_recording(live->header, false);
		lock_byte(live->fd, SETUP_BYTE, F_UNLCK);
	}
	live->leased = false;
	return last && !(live->header->troubles & SEGMENT_CONFINED);
}

void live_free(struct live *live)
{
	if (!live)
		return;
	if (live->leased) {
		live->ended = false;
		live_leave(live);
	}
	if (live->base)
		munmap(live->base, live->size);
	if (live->fd >= 0)
		close(live->fd);
	g_ptr_array_unref(live->trees);
	g_hash_table_unref(live->trees_by_offset);
	g_hash_table_unref(live->functions_by_key);
	g_ptr_array_unref(live->functions);
	g_hash_table_unref(live->modules);
	g_string_chunk_free(live->strings);
	g_free(live->index);
	g_free(live);
}
