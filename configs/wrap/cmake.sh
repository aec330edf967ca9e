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
  for word; do
    case $word in
      -E | -P* | -N | -h | -H | -help | -usage | -version | --help* | --version* | --find-package | --list-presets* | \
        --system-information) return 1 ;;
    esac
  done
}

next=$(find_next && printf %s "$next") || exit
export KILN_WRAP_TRIED="$KILN_WRAP_TRIED$next:"
if configures "$@"; then exec "$next" -C "${0%/*}/launchers.cmake" "$@"; fi
exec "$next" "$@"
