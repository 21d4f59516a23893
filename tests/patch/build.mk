# SPDX-License-Identifier: MIT
PATCH_TEST_TOOLS := $(addprefix $(B)/tests/patch/,counts survey)
TEST_TARGETS += $(PATCH_TEST_TOOLS)

$(PATCH_TEST_TOOLS:=.o): PART_FLAGS += $(TOOL_FLAGS)
$(PATCH_TEST_TOOLS): %: %.o $(B)/libtools.a $(B)/libpercall.a
	$(call say,LD)
	$(Q)$(link_tool)
