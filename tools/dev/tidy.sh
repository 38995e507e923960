#!/bin/bash
# Runs clang-tidy on source files, from the project's root. Most of its time goes on library
# headers, so the files are checked as one translation unit, which is halved while the private
# names of its files collide.
set -uo pipefail

# Delayed parsing skips the libraries' templates that we never instantiate.
flags=(-std=c++20 -fdelayed-template-parsing -w -I. -isystem bazel-bin
  $(pkg-config --cflags eigen3 | sed 's/-I/-isystem /g'))
if [[ $1 == */windows/* ]]; then
  flags+=(--target=x86_64-w64-mingw32 -DNOMINMAX -DWIN32_LEAN_AND_MEAN -isystem "$LITECONV_CROSS/include")
  # Clang does not find a folder whose version has a suffix.
  for folder in /usr/lib/gcc/x86_64-w64-mingw32/*-posix/include/c++{,/x86_64-w64-mingw32}; do
    flags+=(-isystem "$folder")
  done
fi
unit=$(mktemp --suffix=.cc)
trap 'rm -f "$unit"' EXIT

check() {
  printf '#include "%s"  // NOLINT(bugprone-suspicious-include)\n' "$@" >"$unit"
  if (($# == 1)) || clang++-16 "${flags[@]}" -fsyntax-only -Wfatal-errors "$unit" 2>/dev/null; then
    clang-tidy-16 --quiet --config-file=.clang-tidy "$unit" -- "${flags[@]}" 2>&1 |
      sed '/^[0-9]* warnings\? generated\.$/d'
  else
    local half=$(($# / 2)) status=0
    check "${@:1:half}" || status=1
    check "${@:half+1}" || status=1
    return "$status"
  fi
}

check "$@"
