# SPDX-License-Identifier: MIT
# The command, the unit tests and the fuzzers under ASan and UBSan, in a build folder of their own.
# What is loaded into profiled programs is built there as usual.

.PHONY: fuzz fuzz-build test-sanitize

FUZZ_SOURCES := $(wildcard tests/fuzz/fuzz_*.c)
SANITIZED := $(B)/sanitize
MAKE_SANITIZED = $(MAKE_PARALLEL) B=$(SANITIZED) SANITIZE=1

ifdef SANITIZE
FUZZERS := $(FUZZ_SOURCES:%.c=$(B)/%)
SANITIZING_CC := clang-22 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
	-fno-omit-frame-pointer
$(B)/percall $(B)/tools/% $(B)/tests/%: private CC := $(SANITIZING_CC)
$(B)/tests/runtime/%.so: private CC := $(CC)

# These enter copies of themselves, and percall borrows no thread in a module that defines malloc().
$(B)/tests/session/test_inject $(B)/tests/patch/test_threads: private TOOL_LIBS += \
	-shared-libasan -Wl,-rpath,$(shell clang-22 -print-runtime-dir)

$(B)/percall: $(B)/tests/fuzz/leaks.o

# The command parses events with this part of the library, so it gets a checked copy.
SET_OBJECTS := $(patsubst %.c,$(B)/tools/%.o,$(wildcard lib/set/*.c))
$(B)/libtools.a: $(SET_OBJECTS)
$(SET_OBJECTS): $(B)/tools/%.o: %.c
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(FUZZERS): %: %.o $(TOOL_ARCHIVES)
	$(call say,LD)
	$(Q)$(link_tool) -fsanitize=fuzzer

fuzz-build: $(FUZZERS)
endif

$(B)/tests/fuzz/%.o: PART_FLAGS += $(TOOL_FLAGS)

# Each fuzzer again without libFuzzer, for "make test" to replay the findings.
REPLAYERS := $(FUZZ_SOURCES:tests/fuzz/fuzz_%.c=$(B)/tests/fuzz/replay_%)
$(REPLAYERS): $(B)/tests/fuzz/replay_%: $(B)/tests/fuzz/fuzz_%.o $(B)/tests/fuzz/replay.o \
		$(TOOL_ARCHIVES)
	$(call say,LD)
	$(Q)$(link_tool)

$(B)/tests/fuzz/%_live: private TOOL_LIBS += -Wl,--wrap=binary_open_in

test-build: $(REPLAYERS)

# T picks fuzzers, and FUZZ_SECONDS the CPU time of each: make fuzz T="live jitdump" FUZZ_SECONDS=60
fuzz:
	@scripts/deps build demo test fuzz
	@$(MAKE_PARALLEL) all
	@$(MAKE_SANITIZED) fuzz-build
	@BUILD=$(abspath $(B)) tests/fuzz/run $(T)

test-sanitize:
	@scripts/deps build demo test fuzz
	@$(MAKE_SANITIZED) test-build
	@BUILD=$(abspath $(SANITIZED)) tests/fuzz/sanitized $(T)
