#!/bin/bash
# SPDX-License-Identifier: MIT
# Debugging information says the same in whatever form it is kept.
# shellcheck source=tests/symbols/common.sh
. "$(dirname "$0")/common.sh"

# build FILE COMPILER OPTION...: a program of two units, which are compiled in the folder "objects".
build() {
	local file=$1 part
	shift
	rm -rf objects "$file.dwp" && mkdir objects
	for part in 1 0; do
		must "$@" -O2 -std=gnu2x -g -DPART=$part -c -o "objects/$part.o" "$HERE/programs/inlined.c"
	done
	must "$1" -Wl,--build-id -o "$file" objects/1.o objects/0.o
}

# frames FILE: the functions, files and lines at each instruction that $addresses lists.
frames() { dump "$1" "${addresses[@]}"; }

# reference COMPILER OPTION...: builds "plain", and takes what the other forms must say from that.
reference() {
	build plain "$@"
	mapfile -t addresses < <(for name in main outer entry; do objdump -d --disassemble=$name plain; done |
		awk -F: '/^ +[0-9a-f]+:/ { print $1 }' | tr -d ' ')
	expected=$(frames plain)
	is "$*: the lines are those of llvm-addr2line" "$(sed -n 's,.*/,,p' <<<"$expected" | grep -v ':0$' | xargs)" \
		"$(llvm-addr2line -i -e plain "${addresses[@]}" | sed -nE 's,.*/([^ ]*).*,\1,p' | grep -v ':0$' | xargs)"
}
agrees() { is "$1" "$(diff <(frames "$2") - <<<"$expected" | head)" ""; }
inlined() { frames "$1" | grep -c '^innermost$'; }

for compiler in "gcc -gdwarf-4" "gcc -gdwarf-5" "clang -gdwarf-4" "clang -gdwarf-5" "clang -ffunction-sections"; do
	# shellcheck disable=SC2086 # a command and an option
	{
		reference $compiler
		build split $compiler -gsplit-dwarf
	}
	agrees "$compiler: split into .dwo files" split
	packer=llvm-dwp
	[ "$compiler" != "gcc -gdwarf-4" ] || packer=dwp
	# Neither of Debian 12's packers knows what GCC writes for DWARF 5.
	[ "$compiler" != "gcc -gdwarf-5" ] || continue
	must $packer -o split.dwp objects/*.dwo
	rm -r objects
	agrees "$compiler: in a package" split
done
build split clang -ffunction-sections -gsplit-dwarf=single
agrees "split, but left in the object files" split

reference gcc
build split gcc -gsplit-dwarf -fdebug-types-section
agrees "split, with a section for each type" split
must "$PERCALL" run -q --mode sample -o p -- ./split
is "samples show an inlined function of a split unit" "$(hottest p)" innermost
must "$PERCALL" run -q -o p -- ./split
is "and probes where a function is defined" "$(figure p outer '"\(.calls) \(.file):\(.line)"')" \
	"300 $(grep -Hn 'void outer' "$HERE/programs/inlined.c" | cut -d : -f 1,2)"
mkdir moved && mv split objects/*.dwo moved/
agrees ".dwo files that have moved with their program" moved/split
mv moved/0.dwo moved/other && mv moved/1.dwo moved/0.dwo && mv moved/other moved/1.dwo
is "those of other units are ignored" "$(inlined moved/split)" 0

for format in zlib zlib-gnu zstd; do
	must objcopy --compress-debug-sections=$format plain packed
	agrees "compressed with $format" packed
	must objcopy --only-keep-debug --compress-debug-sections=$format plain packed.debug
	must objcopy -S --add-gnu-debuglink=packed.debug plain packed
	agrees "also in a debug file" packed
done
build split gcc -gsplit-dwarf
for file in objects/*.dwo; do must objcopy --compress-debug-sections=zstd "$file"; done
agrees "and in .dwo files" split

# dwz wants two files, and moves what they have in common to a third.
shrink() { cp plain one && cp plain two && must dwz -m common "$@" one two; }
shrink
mkdir elsewhere
is "dwz with a relative link" "$(cd elsewhere && frames ../one)" "$expected"
rm common
is "which does hold the names" "$(inlined one)" 0
shrink -M "$PWD/common"
agrees "with an absolute link" one
shrink -5
agrees "with the link of DWARF 5" one

export GDB_DEBUG_FILE_DIRECTORY=$PWD/root
by_id() { readelf -n "$1" | awk '/Build ID/ { print "root/.build-id/" substr($3, 1, 2) "/" substr($3, 3) ".debug" }'; }
shrink -M /usr/lib/debug/.dwz/demo
install -D common root/.dwz/demo
agrees "in the .dwz folder of another debug folder" one
mv root/.dwz/demo common && install -D common "$(by_id common)"
agrees "or found by its build-id" one
rm -r root

# This is how Fedora lays out its packages: the build-id is a link, and dwz's is relative to its target.
shrink -M ../.dwz/demo
install -D common root/.dwz/demo
mkdir -p root/bin "$(dirname "$(by_id plain)")"
must objcopy --only-keep-debug one root/bin/one.debug
ln -s ../../bin/one.debug "$(by_id plain)"
must strip -o stripped plain
agrees "a debug file behind a symbolic link, with dwz" stripped
rm -r root

must objcopy --only-keep-debug plain plain.debug
must objcopy --add-gnu-debuglink=plain.debug stripped linked
ln -s ../linked elsewhere/linked
agrees "a debuglink beside the target of a symbolic link" elsewhere/linked
mkdir -p "root$PWD" && mv plain.debug "root$PWD/"
agrees "or under a debug folder" "$PWD/linked"
rm -r root

must objcopy -S --keep-section='.debug_*' plain nameless
agrees "DWARF names functions that have no symbols" nameless

# MiniDebugInfo, made as gdb's manual says. It has only the symbols that are not exported.
must gcc -O2 -std=gnu2x -rdynamic -o exported objects/1.o objects/0.o
must objcopy --only-keep-debug exported mini
must objcopy -S -K outer mini
must xz mini
must objcopy -S --add-section .gnu_debugdata=mini.xz exported fedora
must "$PERCALL" run -q -o p -- ./fedora
is "MiniDebugInfo and .dynsym each give names" "$(callers p outer)" entry:300
head -c 100 mini.xz >short.xz
must objcopy -S --add-section .gnu_debugdata=short.xz exported damaged
is "and damaged MiniDebugInfo gives none" "$(names damaged outer) $(names damaged entry)" "0 1"
