/**
 * Each script asks `refrain completion --after WORD…` at every Tab, so one that was saved stays right after an upgrade.
 * The last word is the one being typed. The answer has a line for each candidate, with a tab before its description.
 * The shell offers files where there is no candidate, and for the first word, which may be a rondo.
 */
export const ASK = "--after";

export const SCRIPTS: Readonly<Record<string, string>> = {
  bash: `_refrain() {
  local candidate rest
  COMPREPLY=()
  while IFS=$'\\t' read -r candidate rest; do
    COMPREPLY+=("$candidate")
  done < <(refrain completion ${ASK} "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  if ((COMP_CWORD == 1 && \${#COMPREPLY[@]} > 0)); then
    compopt -o filenames 2>/dev/null
    while IFS= read -r candidate; do COMPREPLY+=("$candidate"); done < <(compgen -f -- "$2")
  fi
}
complete -o default -F _refrain refrain
`,
  zsh: `#compdef refrain
_refrain() {
  local -a candidates=(\${(f)"$(refrain completion ${ASK} "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  local -a described=("\${(@)candidates/$'\\t'/:}")
  local unmatched=1
  _describe refrain described && unmatched=0
  if ((CURRENT == 2 || $#candidates == 0)); then
    compset -P '*='
    _files && unmatched=0
  fi
  return unmatched
}
if [[ $funcstack[1] == _refrain ]]; then _refrain "$@"; else compdef _refrain refrain; fi
`,
  fish: `function __refrain_ask
    set -l before (commandline -opc)
    set -l current (commandline -ct)
    set -g __refrain_candidates (refrain completion ${ASK} $before[2..] "$current" 2>/dev/null)
    test (count $before) -gt 1 -a (count $__refrain_candidates) -gt 0
end
complete -c refrain -e
complete -c refrain -n __refrain_ask -f -a '$__refrain_candidates'
complete -c refrain -n 'not __refrain_ask' -a '$__refrain_candidates'
`,
};
