# SPDX-License-Identifier: MIT
TEST_TARGETS += $(B)/tests/differential/hold

$(B)/tests/differential/hold.o: PART_FLAGS += $(TOOL_FLAGS)
$(B)/tests/differential/hold: %: %.o $(B)/libtools.a $(B)/libpercall.a
	$(call say,LD)
	$(Q)$(link_tool)
