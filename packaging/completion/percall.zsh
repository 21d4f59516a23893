#compdef percall
# SPDX-License-Identifier: MIT
# Completion for zsh. Commands, options and their values come from percall's own --help.

local percall=$words[1] line short long kind text action MATCH MBEGIN MEND
local -a lines specs match mbegin mend events

if ((CURRENT == 2)); then
	lines=(${(M)${(f)"$(_call_program commands $percall --help)"}:#  [a-z]*})
	specs=(${${lines#  }/ ##/:} '--help:list the commands' '--version:print the version')
	_describe command specs
	return
fi

shift words
((CURRENT--))
for line in ${(f)"$(_call_program options $percall ${(q)words[1]} --help)"}; do
	[[ $line == (#b)'  '(-?, |)(--[a-z-]##)(=[^ ]##|)' '##(*) ]] || continue
	short=${match[1]%, } long=$match[2] kind=${match[3]#=} text=$match[4]
	case $kind in
	MODE | SOURCE | FORMAT | VIEW | FIGURE)
		action="(${${${${${text#*: }// \([^)]#\)}%%;*}//,}// or / })"
		;;
	EVENT*)
		events=(${${${(M)${(f)"$(_call_program events $percall list)"}:#  [^ ]*}#  }%% *})
		action='_sequence compadd - $events'
		;;
	PID*) action=_pids ;;
	FILE | OUT | PATH) action=_files ;;
	DIR | FOLDER) action='_files -/' ;;
	*) action=' ' ;;
	esac
	text="[${text//(#m)[][:]/\\$MATCH}]${kind:+:${kind//:/\\:}:$action}"
	if [[ $long == --trace ]]; then
		specs+=("$long=-${text/\]:/]::}")
	else
		specs+=("*$long${kind:+=}$text" ${short:+"*$short${kind:++}$text"})
	fi
done

case $words[1] in
run | stat) specs+=('(-)1:program: _command_names -e' '(-)*:: :_normal') ;;
top)
	if ((${words[(i)--]} < CURRENT)); then
		specs+=('(-)1:program: _command_names -e' '(-)*:: :_normal')
	else
		specs+=('1:profile:_files')
	fi
	;;
*) specs+=('*:profile:_files') ;;
esac
_arguments -s -S : $specs
