# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# A fresh Debian in ./root, with an ordinary user. Source it after tap.sh.

if [ "$(id -u)" != 0 ] || ! unshare --mount --pid --fork true; then
	skip "a fresh Debian root" "needs root, and the right to mount"
	exit
fi

declare -A CODENAMES=([12]=bookworm [13]=trixie)

# mirrors CODENAME: that release on the same Debian mirrors as the system's, the main one first.
mirrors() {
	# shellcheck disable=SC2016 # apt's own variables
	apt-get indextargets --format '$(CODENAME) $(REPO_URI)' 'Origin: Debian' 'Component: main' |
		sed -E "s/^[a-z]+/$1/" | LC_ALL=C sort -u | awk '{ print "deb", $2, $1, "main" }'
}

# as_root SCRIPT: its mounts and processes end with it.
as_root() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount --pid --fork --kill-child sh -ec '
		mount --rbind root root && cd root
		mount -t proc proc proc && mount --rbind /dev dev && mount --rbind /sys sys
		pivot_root . mnt && cd / && umount -l /mnt
		env -i PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
			${http_proxy:+http_proxy="$http_proxy"} bash -ec "$1"' sh "$1"
}

as_user() { as_root "runuser -l user -c ${1@Q}"; }

# quietly COMMAND...: shows the end of its output only if it fails.
quietly() { "$@" >log 2>&1 || { tail -n 40 log | sed 's/^/# /' && return 1; }; }

# add_packages PACKAGE...
add_packages() { must quietly as_root "apt-get install -y --no-install-recommends $*"; }

# make_root RELEASE: 12 or 13. It replaces an earlier root.
make_root() {
	local base=$CACHE/debian-$1 codename=${CODENAMES[$1]} new
	if [ ! -d "$base" ]; then
		mkdir -p "$CACHE"
		new=$(mktemp -d "$base.XXXXXX")
		must quietly unshare --mount debootstrap --variant=minbase "$codename" "$new" \
			"$(mirrors "$codename" | awk 'NR == 1 { print $2 }')"
		chmod 755 "$new"
		mv -T "$new" "$base"
	fi
	rm -rf --one-file-system root
	must cp -a "$base" root
	cp /etc/resolv.conf /etc/hosts root/etc/
	mirrors "$codename" >root/etc/apt/sources.list
	echo force-unsafe-io >root/etc/dpkg/dpkg.cfg.d/scratch
	install /dev/stdin root/usr/sbin/policy-rc.d <<<$'#!/bin/sh\nexit 101'
	must quietly as_root 'useradd -m -s /bin/bash user'
}
