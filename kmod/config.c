// SPDX-License-Identifier: GPL-2.0
/* Copies a configuration from user space and checks all of it that needs no PMU. */
#include <linux/capability.h>
#include <linux/signal.h>
#include <linux/uaccess.h>
#include <linux/user_namespace.h>

#include "percall.h"

#define MODES (PERCALL_EVENT_USER | PERCALL_EVENT_KERNEL)

/* perfmon_capable(), without logging a denial each time that a user merely asks. */
bool percall_privileged(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

static bool is_hardware(const struct percall_encoding *encoding)
{
	return encoding->type == PERCALL_TYPE_HARDWARE || encoding->type == PERCALL_TYPE_HW_CACHE ||
	       encoding->type == PERCALL_TYPE_RAW;
}

static int check_period(const struct percall_encoding *encoding)
{
	if (!encoding->period)
		return encoding->signal ? -EINVAL : 0;
	if (encoding->period < PERCALL_MIN_PERIOD || encoding->period > S64_MAX)
		return -ERANGE;
	return encoding->signal && valid_signal(encoding->signal) ? 0 : -ERANGE;
}

/* Kernel counters bypass perf_event_paranoid and the LSM hooks, so the policy is here. */
static int check_hardware(const struct percall_encoding *encoding)
{
	if (encoding->flags & ~(MODES | PERCALL_EVENT_JOIN) || !(encoding->flags & MODES))
		return -EINVAL;
	/* perf would take the upper half for a PMU, and that need not be a core's. */
	if (encoding->type != PERCALL_TYPE_RAW && encoding->config > U32_MAX)
		return -EINVAL;
	if (encoding->flags & PERCALL_EVENT_KERNEL && !perfmon_capable())
		return -EACCES;
	return check_period(encoding);
}

static int check_software(const struct percall_encoding *encoding)
{
	if (encoding->type != PERCALL_TYPE_TICKS && encoding->type != PERCALL_TYPE_SOFTWARE)
		return -ENOENT;
	if (encoding->flags || encoding->pmu || encoding->config1 || encoding->config2)
		return -EINVAL;
	if (encoding->period || encoding->signal)
		return -EOPNOTSUPP;
	if (encoding->type == PERCALL_TYPE_TICKS)
		return encoding->config ? -ENOENT : 0;
	if (encoding->config >= PERCALL_SW_COUNT)
		return -ENOENT;
	return PERCALL_SW_AVAILABLE & BIT(encoding->config) ? 0 : -EOPNOTSUPP;
}

static int check_join(const struct percall_encoding *encoding,
		      const struct percall_encoding *previous)
{
	if (!previous || !previous->pmu || !encoding->pmu)
		return -EINVAL;
	if ((encoding->flags ^ previous->flags) & MODES || encoding->period != previous->period ||
	    encoding->signal != previous->signal)
		return -EINVAL;
	return 0;
}

static int check_encodings(struct percall_request *request)
{
	const struct percall_encoding *previous = NULL;
	unsigned int i;

	request->slot_count = 0;
	request->hardware_encodings = 0;
	for (i = 0; i < request->config.count; i++) {
		const struct percall_encoding *encoding = &request->encodings[i];
		int err =
			is_hardware(encoding) ? check_hardware(encoding) : check_software(encoding);

		if (!err && encoding->flags & PERCALL_EVENT_JOIN)
			err = check_join(encoding, previous);
		if (err)
			return err;

		if (!(encoding->flags & PERCALL_EVENT_JOIN))
			request->slot_count++;
		if (is_hardware(encoding))
			request->hardware_encodings++;
		if (encoding->type == PERCALL_TYPE_SOFTWARE)
			request->config.watch |= BIT(encoding->config);
		previous = encoding;
	}
	return request->slot_count > PERCALL_MAX_SLOTS ? -E2BIG : 0;
}

int percall_request_read(struct percall_request *request, const void __user *from)
{
	struct percall_config *config = &request->config;
	int err;

	if (copy_from_user(config, from, sizeof(*config)))
		return -EFAULT;
	if (config->abi != PERCALL_ABI)
		return -EPROTO;
	if (config->reserved || config->watch >> PERCALL_SW_COUNT)
		return -EINVAL;
	if (config->count > PERCALL_MAX_ENCODINGS)
		return -E2BIG;
	if (copy_from_user(request->encodings, u64_to_user_ptr(config->encodings),
			   config->count * sizeof(request->encodings[0])))
		return -EFAULT;

	err = check_encodings(request);
	if (err)
		return err;
	if (config->stopped != PERCALL_ALL_SLOTS && config->stopped >> request->slot_count)
		return -ERANGE;
	return 0;
}
