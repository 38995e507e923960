#!/bin/bash
# usage: compile_unit.sh TARGET FILES
# Compiles source files for a Zig target, from the project's root, and keeps nothing. As in tidy.sh,
# they are one translation unit, which is halved for as long as it fails.
set -uo pipefail

zig=$LITECONV_CROSS/zig/ziglang/zig
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export ZIG_GLOBAL_CACHE_DIR=$scratch ZIG_LOCAL_CACHE_DIR=$scratch
# Only the front end runs, with the headers that Zig would choose.
flags=$("$zig" c++ -### -target "$1" -c -x c++ /dev/null -o "$scratch/empty.o" 2>&1 | grep -m1 -F '"-cc1"' | tr -d '"')
flags=(--target="$(grep -oP -- '-triple \K\S+' <<<"$flags")" $(grep -oP -- '-(isystem|D) \S+' <<<"$flags"))
flags+=(-nostdinc -fsyntax-only -std=c++20 -w -I. -isystem bazel-bin -isystem "$LITECONV_CROSS/include"
  -include tools/bazel/cross/prelude.h -DNOMINMAX -DWIN32_LEAN_AND_MEAN)

compile() {
  printf '#include "%s"\n' "$@" >"$scratch/unit.cc"
  if (($# == 1)); then "$zig" clang "${flags[@]}" "$scratch/unit.cc"; return; fi
  if "$zig" clang "${flags[@]}" -Wfatal-errors "$scratch/unit.cc" 2>/dev/null; then return; fi
  local half=$(($# / 2)) status=0
  compile "${@:1:half}" || status=1
  compile "${@:half+1}" || status=1
  return "$status"
}

compile "${@:2}"
