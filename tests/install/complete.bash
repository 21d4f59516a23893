#!/bin/bash
# SPDX-License-Identifier: MIT
# complete.bash SCRIPT LINE: prints what SCRIPT offers at the end of LINE.
# shellcheck source=/dev/null
. /usr/share/bash-completion/bash_completion && . "$1" || exit

COMP_LINE=$2 COMP_POINT=${#2}
read -ra COMP_WORDS <<<"${2//=/ = }"
[[ $2 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
# It works only under readline.
compopt() { :; }
_percall percall "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s\n' "${COMPREPLY[@]}"
