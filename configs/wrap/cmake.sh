#!/bin/sh
# Stands in for cmake under `kiln wrap`, and runs the next one on PATH. When that configures a project, it is
# given the launchers that it would not read from the environment.

# A version manager's cmake may look on PATH in turn, and come back here in the same process.
case ${KILN_WRAP_TRIED-} in "$$":*) ;; *) KILN_WRAP_TRIED=$$: ;; esac

find_next() {
  set -f
  IFS=:
  for folder in $PATH; do
    next=${folder:-.}/cmake
    case $KILN_WRAP_TRIED in *:"$next":*) continue ;; esac
    if [ -f "$next" ] && [ -x "$next" ] && [ ! -e "$folder/launchers.cmake" ]; then return; fi
  done
  echo "cmake: command not found" >&2
  exit 127
}

# The other modes must be the first argument, or take no initial cache.
configures() {
  case ${1-} in '' | --build | --install | --open | --workflow) return 1 ;; esac
  for kiln_wrap_word; do
    case $kiln_wrap_word in
      -E | -P* | -N | -h | -H | -help | -usage | -version | --help* | --version* | --find-package | --list-presets* | \
        --system-information) return 1 ;;
    esac
  done
}

# An assignment would also change an exported variable of the same name, hence the long names.
kiln_wrap_next=$(find_next && printf %s "$next") || exit
export KILN_WRAP_TRIED="$KILN_WRAP_TRIED$kiln_wrap_next:"
# It comes last, so that the user's own initial cache wins.
if configures "$@"; then exec "$kiln_wrap_next" "$@" "-C${0%/*}/launchers.cmake"; fi
exec "$kiln_wrap_next" "$@"
