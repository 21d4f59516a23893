# SPDX-License-Identifier: MIT
# Tests, benchmarks and linters.

.PHONY: test test-deep test-build bench lint

UNIT_TESTS := $(patsubst %.c,$(B)/%,$(wildcard tests/*/test_*.c))
MAKE_PARALLEL = $(MAKE) --no-print-directory -j$(shell nproc)

$(UNIT_TESTS:=.o): PART_FLAGS += $(TOOL_FLAGS)
$(UNIT_TESTS): %: %.o $(TOOL_ARCHIVES)
	$(call say,LD)
	$(Q)$(link_tool) -lcmocka

test-build: all $(UNIT_TESTS) $(TEST_TARGETS)

# T picks folders or files: make test T=tests/record
test:
	@scripts/deps build demo test
	@$(MAKE_PARALLEL) test-build
	@BUILD=$(abspath $(B)) tests/run $(T)

test-deep:
	@scripts/deps build demo test deep
	@$(MAKE_PARALLEL) test-build
	@BUILD=$(abspath $(B)) TEST_TIMEOUT=14400 tests/run $(or $(T),tests/deep)

bench:
	@scripts/deps build demo test bench
	@$(MAKE_PARALLEL) test-build
	@BUILD=$(abspath $(B)) tests/bench/run $(T)

# F picks files: make lint F="tools/main.c"
lint: all
	@scripts/lint $(F) -- $(BASE_FLAGS) $(TOOL_FLAGS) $(TIDY_FLAGS)
