# SPDX-License-Identifier: MIT
# The module. It is built under $(B), from links to its sources, to keep the tree clean.

.PHONY: kmod kmod-check install-dkms

KERNEL_DIR ?= /lib/modules/$(shell uname -r)/build

kmod:
	@test -d $(KERNEL_DIR) || { echo "No kernel headers in $(KERNEL_DIR). Install" \
		"linux-headers-$$(uname -r), or set KERNEL_DIR." >&2; exit 1; }
	@mkdir -p $(B)/module/kmod
	$(Q)ln -sf $(CURDIR)/Kbuild $(B)/module/
	$(Q)ln -sf $(CURDIR)/kmod/*.[ch] $(B)/module/kmod/
	$(Q)$(MAKE) -C $(KERNEL_DIR) M=$(abspath $(B))/module modules \
		$(if $(filter arm64,$(ARCH)),CROSS_COMPILE=aarch64-linux-gnu-)
	$(Q)cp $(B)/module/percall.ko .

# Builds it for each kernel of the tests, where any warning of gcc or sparse is an error.
kmod-check:
	@for arch in x86_64 arm64; do for kernel in 6.1 6.12 7.3; do \
		tests/vm/get-module --check $$arch $$kernel >/dev/null || exit; \
	done; done

# The sources for DKMS, the udev rule and its group. These places do not follow PREFIX.
DKMS_DIR = $(DESTDIR)/usr/src/percall-$(VERSION)

install-dkms:
	install -D -m 644 -t $(DKMS_DIR) Kbuild
	install -D -m 644 -t $(DKMS_DIR)/kmod kmod/*.[ch]
	sed 's/@VERSION@/$(VERSION)/' packaging/dkms/dkms.conf >$(DKMS_DIR)/dkms.conf
	install -D -m 644 -t $(DESTDIR)/usr/lib/udev/rules.d packaging/dkms/60-percall.rules
	install -D -m 644 packaging/dkms/percall.sysusers $(DESTDIR)/usr/lib/sysusers.d/percall.conf
