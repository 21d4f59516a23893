// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "percall.h"

static bool all_users;
module_param(all_users, bool, 0444);
MODULE_PARM_DESC(all_users, "Let every user open /dev/percall (default: root and group percall)");

static int __init percall_init(void)
{
	int err = percall_hooks_init();

	if (err)
		return err;
	percall_device.mode = all_users ? 0666 : 0660;
	err = misc_register(&percall_device);
	if (err)
		percall_hooks_exit();
	return err;
}

/* Each descriptor and mapping holds the module, so no set is left. */
static void __exit percall_exit(void)
{
	misc_deregister(&percall_device);
	percall_hooks_exit();
	rcu_barrier();
}

module_init(percall_init);
module_exit(percall_exit);
MODULE_DESCRIPTION("Per-thread counters, read from one page with no system call");
MODULE_LICENSE("GPL");
