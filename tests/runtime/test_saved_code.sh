#!/bin/bash
# SPDX-License-Identifier: MIT
# Nothing of percall gets into the code that a runtime saves for later runs.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/runtime/common.sh
. "$ROOT/tests/runtime/common.sh"

REFUSAL='not counted: the VM saves its classes'
echo 7 >input
traces() { grep -ac 'PercallProbe\|percall[/.]\(Loader\|rewrite\)' "$1"; }

# trains NAME FILE OPTION...: the options make $java write FILE, under percall as without it.
trains() {
	local name="$jdk: $1" file=$2
	shift 2
	rm -f "$file"
	"$PERCALL" run -q -o p -- "$java" "$@" Server <input >output 2>messages
	is "$name is written under sampling, with no trace of percall" \
		"$? $(traces "$file") $(query p .mode)" "0 0 sample"
	like "$name is given as the cause, with a cure" "$(cat messages)" "$REFUSAL.*without -X"
	rm -f "$file"
	"$PERCALL" run -q -o p --mode auto -- "$java" "$@" Server <input >output 2>messages
	is "$name is written with no trace of probes that were asked for" "$? $(traces "$file")" "0 0"
	like "$name is given as the cause of the missing counts" "$(cat messages)" "$REFUSAL.*--mode sample"
}
later_run() { "$java" "$@" Server <input 2>&1; }

for java in java $(newest_java); do
	jdk=$("$java" -version 2>&1 | sed -n '1s/[^"]*"\([0-9]*\).*/JDK \1/p')
	trains "an archive" app.jsa -XX:ArchiveClassesAtExit=app.jsa
	is "$jdk: and a later run can use it" "$(later_run -Xshare:on -XX:SharedArchiveFile=app.jsa)" 21
	"$PERCALL" run -q -o p -- "$java" -Xshare:on -XX:SharedArchiveFile=app.jsa Server <input >output
	is "$jdk: a run that only reads an archive is counted" "$(figure p Server.step .calls)" 7
	trains "a class list" classes -XX:DumpLoadedClassList=classes
	"$PERCALL" run -q -o p --mode auto -- "$java" -Xshare:dump -XX:SharedClassListFile=classes \
		-XX:SharedArchiveFile=static.jsa -cp "$CLASSPATH" >output 2>&1
	is "$jdk: a static archive is clean" \
		"$(traces static.jsa) $(later_run -Xshare:on -XX:SharedArchiveFile=static.jsa)" "0 21"
done

if [ "$java" = java ]; then
	skip "the newer ways to ask for an archive" "there is no JDK from 21 to 25"
else
	auto=(-XX:+AutoCreateSharedArchive -XX:SharedArchiveFile=auto.jsa)
	trains "an automatic archive" auto.jsa "${auto[@]}"
	"$PERCALL" run -q -o p -- "$java" "${auto[@]}" Server <input >output
	is "$jdk: once that is there, methods are counted" "$(figure p Server.step .calls)" 7
	if [ "$jdk" = "JDK 25" ]; then
		trains "an AOT cache" app.aot -XX:AOTCacheOutput=app.aot
		is "$jdk: and a later run can use it" "$(later_run -XX:AOTMode=on -XX:AOTCache=app.aot)" 21
		"$PERCALL" run -q -o p -- "$java" -XX:AOTMode=on -XX:AOTCache=app.aot Server <input >output
		is "$jdk: a run that only reads the cache is counted" "$(figure p Server.step .calls)" 7
	else
		skip "an AOT cache" "it needs JDK 25"
	fi
fi

java=java jdk="The default JDK"
echo -XX:ArchiveClassesAtExit=app.jsa >options
trains "an archive named in a file" app.jsa -XX:VMOptionsFile=options
_JAVA_OPTIONS=$(cat options) trains "an archive named in the environment" app.jsa

# mode_for COMMAND...: the mode that percall picks.
mode_for() { "$PERCALL" run -q -o p -- "$@" <input >output 2>&1; query p .mode; }
echo "-cp '$CLASSPATH' -XX:DumpLoadedClassList=classes # a comment" >arguments
is "an option in an argument file is seen" "$(mode_for java @arguments Server)" sample
is "and one for a tool of the JDK" "$(mode_for jar -J-XX:DumpLoadedClassList=classes --version)" sample
is "one that belongs to the program is not" "$(mode_for java Server -XX:DumpLoadedClassList=classes)" auto
is "nor one that is taken back" \
	"$(mode_for java -XX:+RecordDynamicDumpInfo -XX:-RecordDynamicDumpInfo Server)" auto

# serve COMMAND...: starts a JVM that waits for more input, and sets $jvm.
serve() {
	rm -f pipe output && mkfifo pipe
	"$@" Server <pipe >output 2>messages &
	jvm=$!
	exec 3>pipe
	echo 7 >&3
	must wait_for 60 grep -qx 21 output
}
finish() { exec 3>&- && wait "$jvm"; }

serve java -XX:+RecordDynamicDumpInfo
like "attach stands back from a VM that can be asked for an archive" \
	"$("$PERCALL" attach -p "$jvm" -o p --for 0.1 2>&1)" 'saves its classes'
jcmd "$jvm" VM.cds dynamic_dump "$PWD/asked.jsa" >jcmd.log
finish
is "so that archive is clean" "$(traces asked.jsa) $(later_run -Xshare:on -XX:SharedArchiveFile=asked.jsa)" "0 21"

# For this one the VM starts another, which reads the classes from their files.
serve "$PERCALL" run -q -o p -- java
jcmd "$(pgrep -P "$jvm" -x java)" VM.cds static_dump "$PWD/static.jsa" >jcmd.log
finish
is "a VM with probes gives a clean static archive" \
	"$(figure p Server.step .calls) $(traces static.jsa) $(later_run -Xshare:on -XX:SharedArchiveFile=static.jsa)" "7 0 21"

# Mono's assembly is compared, since its object files hold the names of temporary files.
cp "$PROGRAMS/Recursion.exe" .
aot=--aot=deterministic,asmonly,outfile=code.s
must mono "$aot" Recursion.exe >output
mv code.s plain.s
echo "$aot Recursion.exe" >options
compiles_the_same() { rm -f code.s && "$PERCALL" run -q -o p "$@" >output 2>messages && cmp plain.s code.s; }
check "Mono compiles the same code ahead of time" compiles_the_same -- mono "$aot" Recursion.exe
like "and the missing counts are explained" "$(cat messages)" 'not counted: Mono is compiling ahead of time'
check "also when a file tells it to" compiles_the_same -- mono --response=options
MONO_ENV_OPTIONS=$aot check "or the environment" compiles_the_same -- mono Recursion.exe
check "and under sampling" compiles_the_same --mode sample -- mono "$aot" Recursion.exe
