# Builds for other systems, with compilers and sources that are kept in $CROSS.

CROSS=$CACHE/cross-1
PLATFORMS=(linux-arm64 windows-x64 wasm macos-arm64)

# The installed libraries' headers serve every system, apart from the C library's beside them.
link_library_headers() {
  install -D --compare --mode=644 "$ROOT/tools/bazel/cross/uio.h" "$CROSS/include/sys/uio.h"
  ln -sf --target-directory="$CROSS/include" /usr/include/*/jconfig.h /usr/include/eigen3/Eigen \
    /usr/include/{CLI,absl,flatbuffers,google,hwy,leveldb,libexif,minizip,nlohmann} \
    /usr/include/{pcre2,png*,rhash,snappy*,turbojpeg,utf8proc,xxhash,zconf,zlib}.h
}

install_compiler() {
  link_library_headers
  case $1 in
    linux-arm64) install_packages libstdc++-12-dev-arm64-cross lld-16 llvm-16 ;;
    windows-x64 | macos-arm64)
      install_packages ca-certificates python3-pip
      [[ -d $CROSS/zig ]] ||
        /usr/bin/python3 -m pip install --quiet --target "$CROSS/zig" ziglang==0.15.2 >&2
      ;;
    wasm) install_from_conda "$CROSS/emscripten" emscripten=4.0.9 ;;
    *)
      echo "PLATFORM is one of ${PLATFORMS[*]}" >&2
      return 2
      ;;
  esac
}

# Apt gets a list of sources of its own, so that the system's configuration stays as it is.
install_library_sources() {
  [[ ! -d $CROSS/sources ]] || return 0
  install_packages dpkg-dev
  local work package keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  work=$(mktemp -d "$CROSS/download.XXXXXX")
  mkdir -p "$work/lists/partial" "$work/sources"
  apt-get indextargets --no-release-info --format "deb-src [signed-by=$keyring] \$(REPO_URI) bookworm main" \
    'Release: bookworm' | sort -u >"$work/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::sourcelist=$work/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2
  for package in abseil leveldb libexif libjpeg-turbo libpng1.6 pcre2 protobuf snappy utf8proc zlib; do
    (cd "$work" && "${apt[@]}" source --download-only "$package" >&2)
    dpkg-source -q --no-check --no-copy --extract "$work/$package"_*.dsc "$work/sources/$package" >&2
  done
  # Their own Bazel files would make packages of their folders.
  find "$work/sources" \( -name BUILD -o -name BUILD.bazel -o -name .pc \) -prune -exec rm -r {} +
  (cd "$work/sources/pcre2/src" && cp config.h.generic config.h &&
    cp pcre2_chartables.c.dist pcre2_chartables.c)
  mv "$work/sources" "$CROSS/sources"
  rm -r "$work"
}

# Prints the program's path.
build_for() {
  install_build_packages
  install_compiler "$1"
  install_library_sources
  local flags=("--config=$1" "--repo_env=LITECONV_CROSS=$CROSS" --ui_event_filters=-info)
  local program=liteconv
  if [[ $1 == wasm ]]; then program=tools/npm/liteconv.wasm; fi
  run_bazel build "${flags[@]}" --show_result=0 "$program" >&2
  echo "$(run_bazel info output_path)/$1-opt/bin/$program"
}

# The notices of the C and C++ libraries that a platform's compiler links in.
runtime_notices() {
  local zig=$CROSS/zig/ziglang/lib emscripten=("$CROSS"/emscripten/lib/emscripten-*)
  case $1 in
    windows-x64) printf '%s\n' "$zig/libcxx/LICENSE.TXT" "$zig/libc/mingw/COPYING" ;;
    macos-arm64) printf '%s\n' "$zig/libcxx/LICENSE.TXT" ;;
    wasm) printf '%s\n' "${emscripten[0]}"/{LICENSE,system/lib/{libcxx/LICENSE.TXT,libc/musl/COPYRIGHT}} ;;
  esac
}

# Leaves a platform's packages in dist/, and prints their paths. "native" is this machine.
package() {
  local program=$ROOT/bazel-bin/liteconv notices javascript=$ROOT/dist/npm
  install_packages python3
  if [[ $1 == native ]]; then build; else program=$(build_for "$1"); fi
  if [[ $1 == wasm ]]; then
    install_javascript
    rm -rf "$javascript"
    "$NODE_BIN/tsc" --project "$ROOT/tools/npm" --outDir "$javascript" >&2
  fi
  mapfile -t notices < <(runtime_notices "$1")
  python3 "$ROOT/tools/package/liteconv_packages.py" "$program" "$ROOT/dist" --platform "$1" \
    --javascript "$javascript" --notices "${notices[@]}"
  rm -rf "$javascript"
}

# Builds dist/web.
build_web() {
  local site=$ROOT/dist/web sources=$ROOT/tools/web/src modules=$ROOT/tools/node_modules npm
  npm=$(package wasm)
  rm -rf "$site"
  mkdir -p "$site/litert"
  "$NODE_BIN/esbuild" --bundle --minify --log-level=warning --outdir="$site" "$sources/page.css" \
    page="$sources/page.ts" converter="$sources/converter.ts" litert/runner="$sources/runner.ts"
  cp -r "$ROOT/tools/web/index.html" "$ROOT/tools/web/sample" "$site"
  cp "$modules"/@litertjs/core/wasm/litert_wasm{,_compat}_internal.{js,wasm} "$site/litert"
  tar --extract --file "$npm" --directory "$site" --strip-components=1 package/liteconv.wasm
  {
    echo "liteconv and LiteRT.js are under the first licence. Those of the libraries inside follow."
    tar --extract --to-stdout --file "$npm" package/LICENSE package/third_party
    cat "$modules/fflate/LICENSE"
  } >"$site/licenses.txt"
}

# Building for every platform would take CI too long, so it only runs the compiler's front end.
check_platforms() {
  install_compiler windows-x64
  generate_headers
  cd "$ROOT"
  local -x LITECONV_CROSS=$CROSS
  local sources particular='^(converter/support|ir/execute)/' compile=(for_each_folder tools/dev/compile_unit.sh)
  sources=$(git ls-files --cached --others --exclude-standard {ir,passes,converter,tools/cli}/'*.cc' | grep -v '_test\.cc$')
  # For portable code, 32-bit Windows joins what the others differ in: short sizes, no POSIX, and
  # LLVM's C++ library.
  grep -vE "$particular" <<<"$sources" | "${compile[@]}" x86-windows-gnu
  sources=$(grep -E "$particular" <<<"$sources")
  grep -vE '/(posix|wasm)/' <<<"$sources" | "${compile[@]}" x86_64-windows-gnu
  # Zig has no Emscripten, but this too has 32-bit sizes and musl.
  grep -vE '/(native|posix|windows)/' <<<"$sources" | "${compile[@]}" x86-linux-musl
  sources=$(grep -vE '/(wasm|windows)/' <<<"$sources")
  "${compile[@]}" aarch64-macos <<<"$sources"
  "${compile[@]}" aarch64-linux-gnu <<<"$sources"
}

test_platforms() {
  local platform
  for platform in native "${PLATFORMS[@]}"; do package "$platform"; done
  install_packages qemu-user-static wine wine64
  install_python
  install_from_conda "$CACHE/actionlint" actionlint=1.7.12
  install_from_conda "$CACHE/windows-python" --platform=win-64 python=3.11
  "$CACHE/actionlint/bin/actionlint" "$ROOT"/.github/workflows/*.yml
  conformance -m platforms platforms
  run_python_module conformance.platforms.replay "$@"
}

test_web() {
  build
  build_web
  install_packages chromium
  install_python
  conformance -m web web "$@"
}
