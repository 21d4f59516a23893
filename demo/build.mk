# SPDX-License-Identifier: MIT
# "make demo": profiles the Duktape JavaScript engine, whose source is in Debian's duktape-dev.

DUKTAPE := /usr/share/duktape
TIDY_FLAGS += -isystem $(DUKTAPE)
TEST_TARGETS += $(B)/demo/duk $(B)/demo/duk-hooks

# An ordinary optimised build on x86-64, which percall patches as it runs; elsewhere, hooks.
DEMO := $(B)/demo/$(if $(filter x86_64,$(MACHINE)),duk,duk-hooks)

$(B)/demo/duk-hooks: DUK_FLAGS := -finstrument-functions
$(B)/demo/duk $(B)/demo/duk-hooks: demo/duk.c
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) -O2 -g $(DUK_FLAGS) -isystem $(DUKTAPE) -o $@ $< $(DUKTAPE)/duktape.c -lm

.PHONY: demo
demo:
	@scripts/deps build demo
	@$(MAKE_PARALLEL) all $(DEMO)
	$(B)/percall run -o $(B)/demo/duk.percall -- $(DEMO) demo/work.js 20
	@printf '\nTo watch it live (q quits):\n\n    %s\n\n' \
		'$(B)/percall top -- $(DEMO) demo/work.js 100000'
