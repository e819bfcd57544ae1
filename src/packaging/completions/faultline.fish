# Completion for fish. The program itself knows its verbs, options and choices.

function __faultline_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    if $words[1] --complete $words[2..] "$typed" 2>/dev/null
        __fish_complete_path "$typed"
    end
end
complete -c faultline -f -a '(__faultline_complete)'
