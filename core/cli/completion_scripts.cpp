#include "cli/command.h"
#include "cli/console.h"

// Each script only asks `kiln __complete WORD...`, and offers files if that has no answer.

namespace kiln::cli {
namespace {

constexpr const char* kBash = R"script(# bash completion for kiln, written by 'kiln completion bash'.
_kiln() {
  mapfile -t COMPREPLY < <("${1/#\~\//$HOME/}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1)
}
complete -o default -F _kiln kiln
)script";

constexpr const char* kZsh = R"script(#compdef kiln
# zsh completion for kiln, written by 'kiln completion zsh'.
_kiln() {
  local line
  local -a found
  for line in ${(f)"$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"}; do
    found+=("${${${line//:/\\:}%$'\t'}/$'\t'/:}")
  done
  if (( $#found )); then
    _describe kiln found -M 'm:{a-zA-Z}={A-Za-z}'
  else
    compset -P '--*='
    _files
  fi
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _kiln "$@"; else compdef _kiln kiln; fi
)script";

constexpr const char* kFish = R"script(# fish completion for kiln, written by 'kiln completion fish'.
function __kiln_has_candidates
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -g __kiln_candidates ($words[1] __complete $words[2..-1] "$current" 2>/dev/null)
    set -q __kiln_candidates[1]
end
complete -c kiln -n __kiln_has_candidates -f -a '$__kiln_candidates'
)script";

}  // namespace

Command completion_command() {
  const auto shell = std::make_shared<std::string>("bash");
  return {"completion",
          "Print the completion script for a shell",
          "source <(kiln completion bash)\nsource <(kiln completion zsh)\nkiln completion fish | source",
          {{"SHELL", "", "The shell (default: bash)", shell.get(), {"bash", "zsh", "fish"}}},
          [shell](const Cancellation&) {
            print(same_key(*shell, "zsh") ? kZsh : same_key(*shell, "fish") ? kFish : kBash);
            return kDone;
          }};
}

}  // namespace kiln::cli
