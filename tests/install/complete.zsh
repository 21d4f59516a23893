#!/bin/zsh -f
# SPDX-License-Identifier: MIT
# complete.zsh SCRIPT LINE: types LINE and Tab into an interactive zsh, and prints what was offered.
mkdir -p zsh
cp $1 zsh/_percall
: >zsh/offers
cat >zsh/.zshrc <<'END'
fpath=($ZDOTDIR $fpath)
autoload -U compinit && compinit -u
compadd() {
	local -a found
	if ((!${@[(I)-[ADO]]})); then
		builtin compadd -O found "$@"
		print -rl -- $found >>$ZDOTDIR/offers
	fi
	builtin compadd "$@"
}
complete-and-leave() { zle complete-word; exit }
zle -N complete-and-leave
bindkey -e
bindkey '^I' complete-and-leave
LISTMAX=9999 PS1=ready
END
zmodload zsh/zpty
zpty shell ZDOTDIR=$PWD/zsh TERM=vt100 zsh -di
zpty -r shell seen '*ready*'
zpty -w -n shell $2$'\t'
zpty -r shell >zsh/screen
cat zsh/offers
