# SPDX-License-Identifier: MIT
PROFILE_MAKERS := $(addprefix $(B)/tests/report/programs/,describe grow shape)
TEST_TARGETS += $(PROFILE_MAKERS)

$(PROFILE_MAKERS:=.o): PART_FLAGS += $(TOOL_FLAGS)
$(PROFILE_MAKERS): %: %.o $(B)/libtools.a $(B)/libpercall.a
	$(call say,LD)
	$(Q)$(link_tool)
TIDY_FLAGS += $(patsubst %,-isystem %,$(wildcard /usr/lib/*/openmpi/include))
