# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# The cache of emulators, kernels and modules, outside the checkout. Nothing here needs root.

VM=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")" && pwd)
TOP=$(cd "$VM/../.." && pwd)
VM_CACHE=${PERCALL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/percall}/vm

# The status of a failure of the rig itself, as opposed to the program's.
RIG_FAILED=125

note() { echo "vm: $*" >&2; }
die() {
	note "$@"
	exit $RIG_FAILED
}

# digest FILE...: a short name for their contents.
digest() { cat "$@" | sha256sum | cut -c1-16; }

# logged COMMAND...: shows its output only if it fails.
logged() {
	local output
	output=$("$@" 2>&1) && return
	tail -n 40 <<<"$output" >&2
	die "failed: $*"
}

# cached NAME FUNCTION ARG...: prints the folder NAME, which FUNCTION fills the first time.
# FUNCTION runs inside the folder. Concurrent callers wait, and an interrupted one starts over.
cached() {
	local folder=$VM_CACHE/$1
	shift
	if [ ! -e "$folder/.complete" ]; then
		mkdir -p "$VM_CACHE"
		(
			flock 9
			[ ! -e "$folder/.complete" ] || exit 0
			rm -rf "$folder"
			mkdir "$folder"
			cd "$folder" || exit
			# Debian's sources are built with Debian's compiler and Python, not with newer ones.
			PATH=/usr/bin:$PATH
			"$@" >&2 </dev/null
			touch "$folder/.complete"
		) 9>"$folder.lock"
	fi
	echo "$folder"
}

# need PACKAGE...: installs the list of packages named by LIST (default: test) if one of these is missing.
need() {
	local states
	states=$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u) || true
	[ "$states" = installed ] || "$TOP/scripts/deps" build "${LIST:-test}" >&2 ||
		die "these packages are needed: $*"
}

# The release whose packages the functions below take: bookworm (12) or trixie (13). It need not
# be this system's.
release=bookworm

# apt PROGRAM ARG...: apt-get or apt-cache on private lists, which have arm64 and source packages.
apt() {
	local state=$VM_CACHE/apt-$release
	"$1" -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State::Lists="$state/lists" -o Dir::State::Status=/dev/null \
		-o Dir::Cache="$state" -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" \
		-o APT::Architectures::=amd64 -o APT::Architectures::=arm64 \
		-o Acquire::Languages=none -o Acquire::Retries=3 "${@:2}"
}

# mirror LABEL: prints the system's mirror of the archive with that label.
mirror() {
	# shellcheck disable=SC2016 # apt's own variable
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" 'Component: main' | sed -n 1p | grep . ||
		die "apt knows no mirror of $1; on Debian, run: sudo apt-get update"
}

# Debian withdraws old kernels, so lists last a day.
apt_update() (
	local state=$VM_CACHE/apt-$release key=/usr/share/keyrings/debian-archive-keyring.gpg
	local main more
	mkdir -p "$state/lists/partial"
	exec 8>"$state.lock"
	flock 8
	[ -z "$(find "$state" -maxdepth 1 -name .updated -mtime -1)" ] || exit 0
	main=$(mirror Debian)
	case $release in
	bookworm) more="$(mirror Debian-Security) $release-security" ;;
	trixie) more="$main $release-backports" ;;
	esac
	printf '%s main\n' {deb,deb-src}" [signed-by=$key] "{"$main $release","$more"} \
		>"$state/sources.list"
	logged apt apt-get -q update --error-on=any
	touch "$state/.updated"
)

# unpack PACKAGE...: into the current folder.
unpack() {
	local deb
	logged apt apt-get -q download "$@"
	for deb in ./*.deb; do
		dpkg-deb -x "$deb" .
		rm "$deb"
	done
}

# get_source PACKAGE: unpacks it, with Debian's patches, as "source" in the current folder.
get_source() {
	apt_update
	logged apt apt-get -q source --download-only --only-source "$1"
	logged dpkg-source --no-check -x "$1"_*.dsc source
}

# depends PACKAGE REGEX: prints its first dependency that matches.
depends() {
	apt apt-cache show --no-all-versions "$1" | sed -n 's/^Depends: //p' | tr ',|' '\n' |
		awk -v want="$2" '$1 ~ want && !found++ { print $1 }' | grep . ||
		die "$1 has no dependency like $2"
}

# toolchain ARCH: the prefix of its programs.
toolchain() { echo "${1/arm64/aarch64}-linux-gnu"; }
