#compdef faultline
# Completion for zsh. The program itself knows its verbs, options and choices.

local answer files_fit
answer=$("$words[1]" --complete "${(@)words[2,CURRENT]}" 2>/dev/null) && files_fit=1
[[ -n $answer ]] && compadd -- "${(@f)answer}"
[[ -n $files_fit ]] && _files
return 0
