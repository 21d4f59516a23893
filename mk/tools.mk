# SPDX-License-Identifier: MIT
# The percall command. Everything but main() is an archive, which the unit tests link too.

TOOL_OBJECTS += $(call objects,$(patsubst %/,%,$(wildcard tools/*/)))
TOOL_FLAGS = -I$(B) $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(TOOL_PACKAGES)))
TOOL_ARCHIVES := $(B)/libtools.a $(B)/libpercall.a
link_tool = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(TOOL_ARCHIVES) -Wl,--as-needed \
	$(shell pkg-config --libs $(TOOL_PACKAGES)) $(TOOL_LIBS)
TARGETS += $(B)/percall

$(B)/tools/%.o: PART_FLAGS += $(TOOL_FLAGS)

$(B)/libtools.a: $(TOOL_OBJECTS)
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(B)/percall: $(B)/tools/main.o $(TOOL_ARCHIVES)
	$(call say,LD)
	$(Q)$(link_tool)
