# SPDX-License-Identifier: MIT
TOOL_PACKAGES += jansson libprotobuf-c libdeflate
PPROF := $(B)/tools/export/pprof.pb-c
TOOL_OBJECTS += $(PPROF).o

$(PPROF).c $(PPROF).h &: tools/export/pprof.proto
	$(call say,PROTO)
	@mkdir -p $(@D)
	$(Q)protoc-c --c_out=$(B) $<

$(PPROF).o: $(PPROF).c
	$(call say,CC)
	$(Q)$(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(PART_FLAGS) -c -o $@ $<

$(B)/tools/export/pprof.o: $(PPROF).h
