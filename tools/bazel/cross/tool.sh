#!/bin/bash
# usage: tool.sh PLATFORM cc|ar ARGS
# The compiler, which also links, and the archiver for another system. All are Clang, since
# another compiler evaluates arguments in another order, and would number a graph's nodes otherwise.
# LITECONV_CROSS is the folder that tools/dev/platforms.sh fills.
set -eu
platform=$1 tool=$2
shift 2

zig=$LITECONV_CROSS/zig/ziglang/zig
export ZIG_GLOBAL_CACHE_DIR=$LITECONV_CROSS/zig/cache ZIG_LOCAL_CACHE_DIR=$LITECONV_CROSS/zig/cache
# Zig offers the C++ library's headers only to "c++".
[[ " $* " == *".cc "* ]] && language=c++ || language=cc

case $platform in
  linux-arm64) ar=(llvm-ar-16) cc=(clang-16 --target=aarch64-linux-gnu) ;;
  macos-arm64) ar=("$zig" ar) cc=("$zig" "$language" -target aarch64-macos.13.0) ;;
  windows-x64)
    ar=("$zig" ar)
    cc=("$zig" "$language" -target x86_64-windows-gnu -DNOMINMAX -DWIN32_LEAN_AND_MEAN)
    ;;
  wasm)
    PATH=$LITECONV_CROSS/emscripten/bin:$PATH
    # std::jthread is experimental in Emscripten's C++ library.
    ar=(emar) cc=(emcc -fwasm-exceptions -msimd128 -D_LIBCPP_ENABLE_EXPERIMENTAL)
    ;;
esac

[[ $tool == cc ]] || exec "${ar[@]}" "$@"
[[ " $* " == *" -c "* ]] || exec "${cc[@]}" "$@"
[[ $language == cc ]] || cc+=(-include external/liteconv_system/prelude.h)
# Abseil uses builtins that newer compilers deprecate.
exec "${cc[@]}" -isystem "$LITECONV_CROSS/include" -ffunction-sections -fdata-sections -DNDEBUG -g0 \
  "$@" -Wno-deprecated-builtins
