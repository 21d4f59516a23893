# SPDX-License-Identifier: MIT
TEST_TARGETS += $(B)/tests/patch/survey

$(B)/tests/patch/survey.o: PART_FLAGS += $(TOOL_FLAGS)
$(B)/tests/patch/survey: $(B)/tests/patch/survey.o $(B)/libtools.a $(B)/libpercall.a
	$(call say,LD)
	$(Q)$(link_tool)
