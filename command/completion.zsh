#compdef gpupool
# Completion of gpupool in zsh. The command itself says what may come next.

_gpupool() {
    local program=${${(Q)words[1]}/#\~\//$HOME/}
    local -a answer candidates
    answer=("${(@f)$($program --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
    candidates=("${(@)answer[2,-1]}")
    case $answer[1] in
    words)
        compset -P 1 '-*='
        _describe gpupool candidates
        ;;
    files)
        compset -P 1 '-*='
        _files
        ;;
    program*)
        local -i place=${answer[1]#* }
        shift $place words
        ((CURRENT -= place))
        _normal
        ;;
    *) return 1 ;;
    esac
}

# zsh runs this file as the function itself if it found the file in fpath.
if [[ $funcstack[1] == _gpupool ]]; then
    _gpupool "$@"
else
    compdef _gpupool gpupool
fi
