# shellcheck shell=bash
# Completion for bash. The program itself knows its verbs, options and choices.

_faultline() {
	local candidates
	if candidates=$("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null); then
		candidates+=$'\n'$(compgen -f -- "$2")
		compopt -o filenames 2>/dev/null
	fi
	mapfile -t COMPREPLY < <(grep . <<<"$candidates")
}
complete -F _faultline faultline
