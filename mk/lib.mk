# SPDX-License-Identifier: MIT
# libpercall: everything that is loaded into a profiled program.

# Files named *_x86_64.* or *_aarch64.* are built for that machine only.
OTHER_MACHINES := $(foreach m,$(filter-out $(MACHINE),x86_64 aarch64),%_$(m).c %_$(m).S)
objects = $(patsubst %,$(B)/%.o,$(basename $(filter-out $(OTHER_MACHINES),\
	$(wildcard $(addsuffix /*.c,$(1)) $(addsuffix /*.S,$(1))))))

LIB_OBJECTS := $(call objects,$(LIB_DIRS))
SONAME := libpercall.so.0
LIB_TARGETS += $(B)/libpercall.so $(B)/libpercall.a $(B)/percall.pc

$(B)/lib/%.o: PART_FLAGS += -fPIC -fno-semantic-interposition

# Bound at load: a probe must never run the dynamic linker.
link_library = $(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(1) -Wl,-soname,$(SONAME) \
	-Wl,--version-script=lib/libpercall.map -Wl,-z,now,-z,nodelete,-z,noexecstack \
	-Wl,--defsym=percall_is_shared=percall_process

$(B)/$(SONAME): $(LIB_OBJECTS) lib/libpercall.map
	$(call say,LD)
	$(Q)$(call link_library,$(LIB_OBJECTS))

$(B)/libpercall.so: $(B)/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

$(B)/libpercall.a: $(LIB_OBJECTS)
	$(call say,AR)
	@mkdir -p $(@D)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(B)/percall.pc: lib/percall.pc.in Makefile
	@mkdir -p $(@D)
	$(Q)sed -e 's|@INCLUDEDIR@|$(CURDIR)/lib/include|; s|@LIBDIR@|$(abspath $(B))|' \
		-e 's|@RPATH@| -Wl,-rpath,$${libdir}|; s|@VERSION@|$(VERSION)|' $< >$@
