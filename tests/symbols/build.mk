# SPDX-License-Identifier: MIT
TEST_TARGETS += $(B)/tests/symbols/dump

$(B)/tests/symbols/dump.o: PART_FLAGS += $(TOOL_FLAGS)
$(B)/tests/symbols/dump: $(B)/tests/symbols/dump.o $(B)/libtools.a $(B)/libpercall.a
	$(call say,LD)
	$(Q)$(link_tool)
