#!/bin/bash
# SPDX-License-Identifier: MIT
# Symbols, lines and debug files, against binutils and LLVM.
# shellcheck source=tests/symbols/common.sh
. "$(dirname "$0")/common.sh"

must g++ -O2 -g -Wl,--build-id -o known "$HERE/programs/known.cc"
is "every function that nm knows, with its bounds" \
	"$(comm -13 <(dump known | cut -f 1,2 | sort) \
		<(nm -S known | awk 'NF == 4 && $3 ~ /[tTW]/ { print $1 "\t" $2 }' | sort -u))" ""
is "a C++ name is apart from its signature" "$(field known 'Map.*get' 5,6 | sed 's/ \[clone.*//')" \
	$'shop::Map<int, long>::get\t(int) const'
is "with no ABI tag" "$(field known '^_ZN4shop5label[^.]*$' 5)" shop::label
is "a cold fragment belongs to its function" "$(field known 'rarely_fails\.cold' 3,5,7)" \
	$'1\trarely_fails\t'"$(field known '^rarely_fails$' 1)"
is "stubs are named after their targets" "$(field known '^abort@plt$' 3)" 4

cat >one.c <<<'void die(int) __attribute__((cold, noreturn));
static __attribute__((noipa)) int same(int n) { if (n > 9) die(n * 5); return n + 1; }
int ENTRY(int n) { return same(n) + 1; }'
must gcc -O2 -c -DENTRY=a -o a.o one.c
must gcc -O2 -c -DENTRY=b -o b.o one.c
must gcc -shared -o twins.so a.o b.o
is "static functions of one name keep their own fragments" \
	"$(field twins.so '^same\.cold$' 7 | xargs)" "$(field twins.so '^same$' 1 | xargs)"

# Every instruction of one function. Only the lines are compared: the tools spell paths differently.
frames_agree() {
	local addresses
	mapfile -t addresses < <(objdump -d --disassemble="$(nm "$2" | awk '/rarely_fails(E?i)?$/ { print $3 }')" "$2" |
		awk -F: '/^ +[0-9a-f]+:/ { gsub(/ /, "", $1); print "0x" $1 }')
	like "$1: inlined frames are found" "$(dump "$2" "${addresses[@]}" | grep -v : | xargs)" 'innermost middle rarely_fails'
	is "$1: at the lines that llvm-addr2line gives" "$(dump "$2" "${addresses[@]}" | sed -n 's/.*known.cc://p' | xargs)" \
		"$(llvm-addr2line -i -e "$2" "${addresses[@]}" | sed -nE 's/.*known.cc:([0-9]+).*/\1/p' | xargs)"
}
frames_agree gcc known
must clang++ -O2 -g -o clang "$HERE/programs/known.cc"
frames_agree clang clang
must g++ -O2 -gdwarf-4 -gz -no-pie -o old "$HERE/programs/known.cc"
frames_agree "DWARF 4, compressed" old

must objcopy --only-keep-debug known known.debug
must strip -o stripped known
is "a stripped file has bounds from .eh_frame" \
	"$(dump stripped | grep "^$(field known '^rarely_fails$' 1)" | cut -f 2,3,5)" \
	"$(field known '^rarely_fails$' 2)"$'\t2\t'"$(printf 'stripped+0x%x' "0x$(field known '^rarely_fails$' 1)")"
must objcopy --add-gnu-debuglink=known.debug stripped linked
is "and names from its debuglink" "$(names linked rarely_fails)" 2
mkdir .debug && mv known.debug .debug/
is "also in .debug" "$(names linked rarely_fails)" 2
must objcopy --only-keep-debug clang known.debug
mv .debug/known.debug right.debug
is "the debug file of another build is ignored" "$(names linked rarely_fails)" 0

must g++ -O2 -g -Wl,--build-id=none -o plain "$HERE/programs/known.cc"
must objcopy --only-keep-debug plain plain.debug
must objcopy -S --add-gnu-debuglink=plain.debug plain
is "without a build-id the checksum decides" "$(names plain rarely_fails)" 2
echo >>plain.debug
is "both ways" "$(names plain rarely_fails)" 0

libc=$(ldd known | awk '$1 == "libc.so.6" { print $3 }')
is "libc's static functions come by build-id" "$(names "$libc" _int_malloc | sed 's/^[1-9].*/found/')" found
is "and of aliases the usual name wins" "$(names "$libc" '\(__libc_malloc\|cfree\|__write\)')" 0

port=$(free_port)
must gcc -O2 -o serve "$HERE/programs/serve.c"
./serve "$port" "/buildid/$(readelf -n known | awk '/Build ID/ { print $3 }')/debuginfo" right.debug >server.log &
wait_for 30 test -s server.log
fetched() { no_proxy=127.0.0.1 DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache names "$@"; }
is "names from a debuginfod server" "$(fetched stripped rarely_fails)" 2
must strip -o unknown clang
is "which may not know the file" "$(fetched unknown 'unknown+0x.*' | sed 's/^[1-9].*/offsets/')" offsets
{ kill $! && wait $!; } 2>/dev/null

like "a file that is no ELF is refused" "$(dump one.c 2>&1)" '^percall: one.c is not an ELF file$'
like "and so is a FIFO, at once" "$(mkfifo pipe && dump pipe 2>&1)" 'pipe is not a regular file'
statuses=$(for size in 20 64 500 4000 9000 $(($(stat -c %s known) - 100)); do
	head -c "$size" known >short
	dump short >/dev/null 2>&1
	echo $?
done | sort -u | xargs)
like "a file that is cut short does no harm" "$statuses" '^(0|2|0 2)$'

awk 'BEGIN { for (i = 0; i < 100000; i++) printf ".type f%d, %%function\nf%d: ret\n.size f%d, .-f%d\n", i, i, i, i }' >many.s
must gcc -shared -Wl,-z,noexecstack -o many.so many.s
is "100,000 functions" "$(names many.so 'f[0-9]*')" 100000
