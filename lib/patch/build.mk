# SPDX-License-Identifier: MIT
LIB_DIRS += lib/patch

# Probes keep every register, and call their slow halves from inline assembly.
$(B)/lib/patch/%.o: PART_FLAGS += $(PROBE_FLAGS)
$(B)/lib/patch/probes_x86_64.o: PART_FLAGS += -O2 -mgeneral-regs-only -mno-red-zone -fno-plt \
	-fomit-frame-pointer -fno-stack-protector -fno-sanitize=all -fno-tree-loop-distribute-patterns

# "make spoil": a percall for tests, whose probes overwrite all that they take to be dead.
SPOIL := $(B)/spoil
SPOILED_STUBS := $(SPOIL)/stubs_x86_64.o
SPOIL_COPIES := $(addprefix $(SPOIL)/,percall libpercall-preload.so \
	$(filter libpercall-%,$(notdir $(TARGETS))))

.PHONY: spoil
spoil: $(SPOIL)/libpercall.so.0 $(SPOIL_COPIES)
TEST_TARGETS += $(if $(filter x86_64,$(MACHINE)),spoil)

$(SPOILED_STUBS): lib/patch/stubs_x86_64.S $(B)/lib/patch/stubs_x86_64.o
	$(call say,AS)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) -DSPOIL -c -o $@ $<

$(SPOIL)/libpercall.so.0: $(SPOILED_STUBS) $(B)/libpercall.so.0
	$(call say,LD)
	$(Q)$(call link_library,$(patsubst %/lib/patch/stubs_x86_64.o,$<,$(LIB_OBJECTS)))

$(SPOIL_COPIES): $(SPOIL)/%: $(B)/% $(SPOILED_STUBS)
	$(Q)cp --remove-destination $< $@
