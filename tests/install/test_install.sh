#!/bin/bash
# SPDX-License-Identifier: MIT
# An installation works after it has been moved, and uninstalls without a trace.
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/common.sh"

files() { find "$1" ! -type d | sort; }

# calls FUNCTION COMMAND...: as the installed percall counts them.
calls() { "$prefix/bin/percall" run -q -o p -- "${@:2}" >/dev/null && figure p "$1" .calls; }

(umask 077 && run_make install PREFIX="$PWD/first place")
is "installs under a name with a space" $? 0
is "everyone can read it, whatever the umask" "$(find 'first place' -mindepth 1 ! -perm -o+r)" ''
must mv 'first place' moved
prefix=$PWD/moved
is "no link dangles" "$(find moved -xtype l)" ''
is "no search path names the build" \
	"$(readelf -d moved/bin/percall moved/lib/*.so moved/lib/percall/* | grep PATH | grep -v '\[.ORIGIN\]')" ''
like "the library has a soname" "$(readelf -d moved/lib/libpercall.so)" 'soname: \[libpercall\.so\.0\]'
is "every symbol has a version, but for the compiler's hooks" \
	"$(nm -D --defined-only moved/lib/libpercall.so | awk '$2 != "A" && $3 !~ /@PERCALL_/ { print $3 }' | xargs)" \
	'__cyg_profile_func_enter __cyg_profile_func_exit'

is "the command loads its own libraries" \
	"$(moved/bin/percall run -q -o p -- cat /proc/self/maps | grep -o '/.*/libpercall.*' | xargs dirname | sort -u | xargs)" \
	"$prefix/lib $prefix/lib/percall"
must gcc -O2 -finstrument-functions -o plain "$HERE/programs/plain.c"
is "it profiles a program" "$(calls work ./plain)" 1000
must ln -s moved/bin/percall link
check "it works through a link" ./link run -q -o p -- ./plain
must javac -d . "$HERE/programs/Plain.java"
is "it finds its agent for Java" "$(calls Plain.work java -cp . Plain)" 1000

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
read -ra flags < <(pkg-config --cflags --libs percall)
is "pkg-config has the version" "percall $(pkg-config --modversion percall)" "$("$PERCALL" --version)"
must gcc -O2 -o user "$HERE/programs/user.c" "${flags[@]}"
like "pkg-config's flags make a program that runs" "$(./user)" '^(module|perf|clock)$'
is "its macros are recorded" "$(calls step ./user)" 1000
for header in moved/include/*.h moved/include/percall/*.h; do
	check "${header#*/*/} stands alone" gcc -fsyntax-only -Imoved/include -xc - <<<"#include <${header#*/*/}>"
done

configure() { cmake -S "$HERE/programs" -B cmake -DCMAKE_PREFIX_PATH="$prefix" "$@" >log 2>&1; }
must configure
must cmake --build cmake >log
is "CMake: shared" "$(calls step cmake/shared)" 1000
is "CMake: static" "$(calls step cmake/static)" 1000
check "CMake: this version is accepted" configure -DWANTED=0.1
configure -DWANTED=99
like "CMake: a later one is refused" "$?:$(xargs <log)" '^1:.*compatible with requested version 99'

is "man finds the command and the API" \
	"$(man -M moved/share/man -w percall PERCALL_READ PERCALL_SCOPE | xargs -n 1 basename | xargs)" \
	'percall.1 percall.3 percall.3'

must run_make install DESTDIR="$PWD/stage" PREFIX=/usr
is "DESTDIR holds the same files" "$(files stage/usr | cut -d/ -f3-)" "$(files moved | cut -d/ -f2-)"
is "and none of them names it" "$(grep -rlF "$PWD/stage" stage)" ''
is "under /usr, pkg-config adds no path" \
	"$(PKG_CONFIG_PATH=stage/usr/lib/pkgconfig pkg-config --cflags --libs percall | xargs)" -lpercall
touch stage/usr/lib/other.so
must run_make uninstall DESTDIR="$PWD/stage" PREFIX=/usr
is "uninstall leaves only what was not ours" "$(files stage; find stage -iname '*percall*')" stage/usr/lib/other.so

is "the packages and the changelog have the version too" \
	"$(dpkg-parsechangelog -l "$ROOT/debian/changelog" -S Version) $(grep -m 1 '^## [0-9]' "$ROOT/CHANGELOG.md")" \
	"$(pkg-config --modversion percall) ## $(pkg-config --modversion percall)"

# maintainers VARIABLE=VALUE...: of the packages and of their latest change.
maintainers() {
	cp -rT "$ROOT/debian" debian && env -u DEBFULLNAME "$@" "$ROOT/scripts/set-maintainer" debian &&
		echo "$(sed -n 's/^Maintainer: //p' debian/control), $(dpkg-parsechangelog -S Maintainer)"
}
is "whoever builds packages is their maintainer" \
	"$(maintainers DEBFULLNAME='R&D / tools' DEBEMAIL=tools@example.org)" \
	'R&D / tools <tools@example.org>, R&D / tools <tools@example.org>'
is "also with the name in DEBEMAIL" "$(maintainers DEBEMAIL='Tools <tools@example.org>')" \
	'Tools <tools@example.org>, Tools <tools@example.org>'

# shellcheck disable=SC2088 # as sh and zsh pass it on
HOME=$PWD/home run_make install PREFIX='~/.local'
check "a tilde is the home folder" test -x home/.local/bin/percall
