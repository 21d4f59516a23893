# SPDX-License-Identifier: MIT
TEST_TARGETS += $(B)/tests/counter/percall-mock

# The command, with a mock kernel and CPU behind its counter layer.
$(B)/tests/counter/percall-mock: private override LDFLAGS += -Wl,--wrap=percall_syscall6,--wrap=percall_cpuid
$(B)/tests/counter/percall-mock: $(B)/tools/main.o $(B)/tests/counter/mock.o $(B)/libtools.a \
		$(B)/libpercall.a
	$(call say,LD)
	$(Q)$(link_tool)
