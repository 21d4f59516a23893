# SPDX-License-Identifier: MIT
# The agent for HotSpot. It carries its Java classes and ASM inside it, so that it is one file,
# which can be loaded into a container too.

JDK ?= $(firstword $(patsubst %/include/jvmti.h,%,$(wildcard $(addsuffix /include/jvmti.h,\
	/usr/lib/jvm/default-java /usr/lib/jvm/java-17-openjdk-* $(JAVA_HOME) /usr/lib/jvm/*))))
ASM_JAR ?= $(wildcard /usr/share/java/asm-all.jar)

ifneq ($(if $(ARCH),,$(and $(JDK),$(ASM_JAR))),)
JVM_FLAGS := -isystem $(JDK)/include -isystem $(JDK)/include/linux
JVM_CLASSES := $(B)/lib/jvm/classes
TARGETS += $(B)/libpercall-jvm.so
TIDY_FLAGS += $(JVM_FLAGS)
$(B)/lib/jvm/%.o: PART_FLAGS += $(JVM_FLAGS) -fvisibility=hidden -Wa,-I$(JVM_CLASSES)
$(B)/lib/jvm/classes.o: $(JVM_CLASSES)/rewriter.jar

$(JVM_CLASSES)/rewriter.jar: $(wildcard lib/jvm/java/*.java) $(ASM_JAR)
	$(call say,JAVAC)
	$(Q)rm -rf $(@D) && mkdir -p $(@D)
	$(Q)$(JDK)/bin/javac -source 8 -target 8 -Xlint:all,-options,-path $(if $(WERROR),-Werror) \
		-cp $(ASM_JAR) -d $(@D) $(filter %.java,$^)
	$(Q)cd $(@D) && $(JDK)/bin/jar xf $(abspath $(ASM_JAR)) org && \
		$(JDK)/bin/jar c0Mf $(@F) percall/rewrite org/objectweb/asm/*.class \
		org/objectweb/asm/tree/*.class org/objectweb/asm/commons/AnalyzerAdapter.class

.SECONDEXPANSION:
$(B)/libpercall-jvm.so: $$(call objects,lib/jvm) $$(AGENT_PARTS)
	$(call say,LD)
	$(Q)$(link_agent) -Wl,-z,defs
endif
