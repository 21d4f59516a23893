// SPDX-License-Identifier: MIT
/* What perf's records mean to the sampler. Their layouts are in linux/perf_event.h. */
#include "tools/profile/profile.h"
#include "tools/sample/perf.h"

struct mmap_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t start, size, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

struct comm_record {
	struct perf_event_header header;
	int32_t pid, tid;
	char name[];
};

struct fork_record {
	struct perf_event_header header;
	int32_t pid, parent_pid, tid, parent_tid;
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

static void take_sample(struct perf_source *source, const struct sample_record *record, size_t size)
{
	const struct perf_counter *counter = g_hash_table_lookup(source->counters, &record->id);
	const uint64_t *word = record->words + record->depth;
	struct sample sample = {
		.pid = record->pid,
		.tid = record->tid,
		.time_ns = record->time,
		.weight = record->period,
		.kernel = record->words,
		.kernel_depth = record->depth,
	};

	/*
	 * Idle tasks, those outside our PID namespace, and those that have been reaped have no pid.
	 */
	if (!counter || sample.pid <= 0 || sample.tid <= 0)
		return;
	sample.event = counter->event;
	sample.origin = counter->origin;
	source->sampled_ns += counter->event ? 0 : sample.weight;
	for (; sample.kernel_depth && *sample.kernel >= (uint64_t)PERF_CONTEXT_MAX;
	     sample.kernel_depth--)
		sample.kernel++;

	if (*word != PERF_SAMPLE_REGS_ABI_NONE) {
		sample.user = *word == PERF_SAMPLE_REGS_ABI_64 ? SAMPLE_NATIVE : SAMPLE_FOREIGN;
		registers_from_perf(&sample.state.registers, word + 1);
		word += 1 + __builtin_popcountll(PERF_REGISTERS);
		sample.state.stack = (struct runtime_stack){
			.base = sample.state.registers.value[REGISTER_SP],
			.bytes = (const uint8_t *)(word + 1),
			.size = size - ((const uint8_t *)(word + 1) - (const uint8_t *)record),
		};
	}
	sampler_add(source->sampler, &sample);
}

static void take_mapping(struct tasks *tasks, const struct mmap_record *record)
{
	const struct mapping mapping = {
		.start = record->start,
		.end = record->start + record->size,
		.offset = record->offset,
		.inode = record->inode,
		.path = strcmp(record->path, "//anon") ? record->path : "",
	};

	if (record->pid > 0)
		space_map(&tasks_get(tasks, record->pid)->space, &mapping);
}

static void take_name(struct tasks *tasks, const struct comm_record *record)
{
	if (record->pid <= 0)
		return;
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		tasks_execed(tasks, record->pid, record->name);
	else
		tasks_renamed(tasks, record->pid, record->tid, record->name);
}

static void take(void *data, const struct perf_event_header *record, size_t size)
{
	const struct fork_record *fork = (const void *)record;
	const struct lost_record *lost = (const void *)record;
	struct perf_source *source = data;
	struct sampler *sampler = source->sampler;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		take_sample(source, (const void *)record, size);
		break;
	case PERF_RECORD_MMAP2:
		take_mapping(&sampler->tasks, (const void *)record);
		break;
	case PERF_RECORD_COMM:
		take_name(&sampler->tasks, (const void *)record);
		break;
	case PERF_RECORD_FORK:
		if (fork->pid > 0 && fork->parent_pid > 0)
			tasks_forked(&sampler->tasks, fork->pid, fork->tid, fork->parent_pid,
				     fork->parent_tid);
		break;
	case PERF_RECORD_LOST:
		source->lost += lost->count;
		sampler->lost += lost->count;
		break;
	case PERF_RECORD_THROTTLE:
		profile_note(
			sampler->names,
			"The kernel throttled sampling, so the figures are too low. Use a lower -F.");
		break;
	default:
		break;
	}
}

void perf_source_drain(struct perf_source *source)
{
	uint64_t lost = source->lost;
	GHashTableIter each;
	struct task *task;

	rings_drain(source->rings, take, source);

	/* Records of mappings may be among those lost. */
	g_hash_table_iter_init(&each, source->sampler->tasks.by_pid);
	while (source->lost != lost && g_hash_table_iter_next(&each, NULL, (void **)&task))
		task->stale = true;
}
