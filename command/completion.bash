# Completion of gpupool in bash. The command itself says what may come next.
# shellcheck shell=bash

# Bash cuts words at = and :, so this joins the pieces up to the cursor into the caller's `words`.
# `places` gets the place of each word's first piece in COMP_WORDS.
_gpupool_join_words() {
    local line=${COMP_LINE:0:COMP_POINT} rest piece i
    for ((i = 0; i <= COMP_CWORD; i++)); do
        rest=${line#"${line%%[![:space:]]*}"}
        piece=${COMP_WORDS[i]-}
        ((i < COMP_CWORD)) || piece=$rest
        if ((i > 0)) && [[ $rest == "$line" ]]; then
            words[${#words[@]} - 1]+=$piece
        else
            words+=("$piece") places+=("$i")
        fi
        line=${rest#"$piece"}
    done
}

# _gpupool_words TYPED CANDIDATES...
_gpupool_words() {
    local typed=$1 flag='' candidate
    shift
    [[ $typed != -*=* ]] || flag=${typed%%=*}= typed=${typed#*=}
    [[ $COMP_WORDBREAKS != *=* ]] || flag=''
    for candidate in "${@%%:*}"; do
        [[ $candidate != "$typed"* ]] || COMPREPLY+=("$flag$candidate")
    done
}

# _gpupool_program PLACE TYPED: the package bash-completion also knows the program's own arguments.
_gpupool_program() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -c -- "$2")
    else
        compopt -o default
    fi
}

_gpupool() {
    local words=() places=() answer=()
    COMPREPLY=()
    _gpupool_join_words
    mapfile -t answer < <("${words[0]/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
    case ${answer[0]-} in
    words) _gpupool_words "${words[-1]}" "${answer[@]:1}" ;;
    files) compopt -o default ;;
    program*) _gpupool_program "${places[${answer[0]#* }]}" "${words[-1]}" ;;
    esac
}

complete -F _gpupool gpupool
