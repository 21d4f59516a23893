// SPDX-License-Identifier: MIT
/* Calls of a function whose address is known. */
#include "tools/inject/call.h"
#include "tools/util/message.h"

size_t inject_calls(pid_t pid, uint64_t image, uint64_t function, struct inject_request *requests,
		    size_t count, GError **error)
{
	struct target target;
	size_t made = 0;

	if (!target_open(&target, pid, error))
		return 0;
	if (target.image != image)
		fail(error, "process %d exec'd while percall was attaching", pid);
	for (; target.image == image && made < count; made++) {
		struct call call = { .function = function };

		memcpy(call.args, requests[made].args, sizeof(call.args));
		if (!call_make(&target, &call, error))
			break;
		requests[made].result = call.result;
	}
	target_close(&target);
	return made;
}

bool inject_call(pid_t pid, uint64_t image, uint64_t function, const uint64_t args[6],
		 uint64_t *result, GError **error)
{
	struct inject_request request = {};

	if (args)
		memcpy(request.args, args, sizeof(request.args));
	if (!inject_calls(pid, image, function, &request, 1, error))
		return false;
	if (result)
		*result = request.result;
	return true;
}
