// SPDX-License-Identifier: GPL-2.0
/* /dev/percall. A file has at most one set, and a mapping holds its file. */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "arch.h"
#include "compat.h"
#include "percall.h"

static struct percall_set *own_set(struct file *file)
{
	/* Pairs with the cmpxchg() that gave the file its set. */
	struct percall_set *set = smp_load_acquire(&file->private_data);

	if (!set)
		return ERR_PTR(-ENXIO);
	if (READ_ONCE(set->ended))
		return ERR_PTR(-ESRCH);
	return set->task == current ? set : ERR_PTR(-EPERM);
}

static int get_info(void __user *to)
{
	struct percall_info info = {
		.abi = PERCALL_ABI,
		.tick_hz = percall_arch_tick_hz(),
		.software = PERCALL_SW_AVAILABLE,
	};
	int core_types = percall_pmu_discover();

	if (core_types > 0)
		info.flags |= PERCALL_INFO_PMU;
	if (core_types > 1)
		info.flags |= PERCALL_INFO_HYBRID;
	if (percall_privileged())
		info.flags |= PERCALL_INFO_KERNEL;
	return copy_to_user(to, &info, sizeof(info)) ? -EFAULT : 0;
}

static int configure_first(struct file *file, const struct percall_request *request)
{
	struct percall_set *set = percall_set_create();
	int err;

	if (IS_ERR(set))
		return PTR_ERR(set);
	err = percall_set_configure(set, request);
	if (!err && cmpxchg(&file->private_data, NULL, set))
		err = -EPERM; /* another thread got there first */
	if (err)
		percall_set_put(set);
	return err;
}

static int configure(struct file *file, const void __user *from)
{
	struct percall_set *set = own_set(file);
	struct percall_request *request;
	int err;

	if (IS_ERR(set) && PTR_ERR(set) != -ENXIO)
		return PTR_ERR(set);
	request = kmalloc(sizeof(*request), GFP_KERNEL);
	if (!request)
		return -ENOMEM;
	err = percall_request_read(request, from);
	if (!err && IS_ERR(set))
		err = configure_first(file, request);
	else if (!err)
		err = percall_set_configure(set, request);
	kfree(request);
	return err;
}

static int reopen(struct file *file, u64 id)
{
	struct percall_set *set = percall_hooks_find(id);

	if (!set)
		return -ESRCH;
	if (!cmpxchg(&file->private_data, NULL, set))
		return 0;
	percall_set_put(set);
	return -EEXIST;
}

static int read_values(struct percall_set *set, void __user *to)
{
	struct percall_values values;

	percall_set_read(set, &values);
	return copy_to_user(to, &values, sizeof(values)) ? -EFAULT : 0;
}

static long percall_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct percall_set *set = own_set(file);

	switch (command) {
	case PERCALL_IOC_INFO:
		return get_info((void __user *)arg);
	case PERCALL_IOC_CONFIGURE:
		return configure(file, (void __user *)arg);
	case PERCALL_IOC_START:
	case PERCALL_IOC_STOP:
	case PERCALL_IOC_RESET:
		return IS_ERR(set) ? PTR_ERR(set) : percall_set_control(set, command, arg);
	case PERCALL_IOC_READ:
		return IS_ERR(set) ? PTR_ERR(set) : read_values(set, (void __user *)arg);
	case PERCALL_IOC_REOPEN:
		return reopen(file, arg);
	default:
		/* The size is part of the number, so another ABI's CONFIGURE may land here. */
		if (_IOC_TYPE(command) == PERCALL_IOC_MAGIC &&
		    _IOC_NR(command) == _IOC_NR(PERCALL_IOC_CONFIGURE))
			return -EPROTO;
		return -ENOTTY;
	}
}

/* The page is put in at mmap; this brings it back after MADV_DONTNEED. */
static vm_fault_t percall_fault(struct vm_fault *vmf)
{
	struct percall_set *set = vmf->vma->vm_private_data;

	vmf->page = virt_to_page(set->page);
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct percall_vm_ops = {
	.fault = percall_fault,
};

static int percall_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct percall_set *set = own_set(file);

	if (IS_ERR(set))
		return PTR_ERR(set);
	if (vma->vm_pgoff || vma_pages(vma) != 1)
		return -EINVAL;
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EACCES;

	/* VM_IO keeps out ptrace and direct I/O, and stops MADV_DOFORK from undoing VM_DONTCOPY. */
	percall_vm_flags_mod(vma, VM_IO | VM_MIXEDMAP | VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP,
			     VM_MAYWRITE | VM_MAYEXEC);
	vma->vm_ops = &percall_vm_ops;
	vma->vm_private_data = set;
	return vm_insert_page(vma, vma->vm_start, virt_to_page(set->page));
}

static int percall_open(struct inode *inode, struct file *file)
{
	file->private_data = NULL; /* misc_open() left the device here */
	return nonseekable_open(inode, file);
}

static int percall_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		percall_set_put(file->private_data);
	return 0;
}

static const struct file_operations percall_fops = {
	.owner = THIS_MODULE,
	.open = percall_open,
	.release = percall_release,
	.unlocked_ioctl = percall_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = percall_mmap,
};

struct miscdevice percall_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "percall",
	.fops = &percall_fops,
};
