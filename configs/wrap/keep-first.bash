# shellcheck shell=bash
# `kiln wrap` makes this the BASH_ENV of its command. It keeps kiln's programs first on PATH, whatever a script
# puts there.

if [[ -n ${KILN_WRAP_BASH_ENV-} ]]; then
  # Bash expands the variable's value before it reads the file.
  eval "kiln_wrap_file=\"$KILN_WRAP_BASH_ENV\""
  # shellcheck disable=SC1090,SC2154
  if [[ -r $kiln_wrap_file ]]; then . "$kiln_wrap_file"; fi
  unset kiln_wrap_file
fi

if [[ -n ${KILN_WRAP_PROGRAMS-} ]]; then
  # The trap runs before each command, and -T carries it into functions. -T would do the same to a script's own
  # RETURN or DEBUG trap, so it ends when one is set. Neither `case` changes $? or $_, and set -x shows nothing.
  # shellcheck disable=SC2016
  kiln_wrap_trap='{ case ${KILN_WRAP_PROGRAMS:+${PATH-}}: in : | "${KILN_WRAP_PROGRAMS-}":*) ;;
    *) PATH=$KILN_WRAP_PROGRAMS:${PATH//"$KILN_WRAP_PROGRAMS:"/} ;; esac;
    case $BASH_COMMAND in trap\ *RETURN* | trap\ *DEBUG*) set +T ;; esac; } 2>/dev/null'
  kiln_wrap_trap=${kiln_wrap_trap//$'\n'/}  # More lines would shift $LINENO.
  eval "$kiln_wrap_trap"
  if [[ $- != *T* && ( -z ${KILN_WRAP_BASH_ENV-} || -z $(trap -p DEBUG RETURN) ) ]]; then
    set -T
    # shellcheck disable=SC2064
    trap "$kiln_wrap_trap" DEBUG
  fi
  unset kiln_wrap_trap
fi
