# SPDX-License-Identifier: MIT
# The Java and C# programs with known answers.

ifneq ($(JVM_FLAGS),)
TEST_TARGETS += $(addprefix $(B)/tests/runtime/,programs.jar libconfine.so libevents.so libfuture.so)

$(B)/tests/runtime/programs.jar: $(wildcard tests/runtime/programs/*.java)
	$(call say,JAVAC)
	$(Q)rm -rf $(@D)/classes && mkdir -p $(@D)/classes
	$(Q)$(JDK)/bin/javac --release 8 -Xlint:all,-options -Werror -d $(@D)/classes $^
	$(Q)$(JDK)/bin/jar cf $@ -C $(@D)/classes .

$(B)/tests/runtime/lib%.so: tests/runtime/programs/%.c
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BASE_FLAGS) $(WARNINGS) $(CFLAGS) $(JVM_FLAGS) -shared -fPIC -o $@ $<
endif

ifneq ($(shell command -v mcs),)
TEST_TARGETS += $(patsubst tests/runtime/programs/%.cs,$(B)/tests/runtime/%.exe,\
	$(wildcard tests/runtime/programs/*.cs))

$(B)/tests/runtime/%.exe: tests/runtime/programs/%.cs
	$(call say,MCS)
	@mkdir -p $(@D)
	$(Q)mcs -optimize -warnaserror -out:$@ $<
endif
