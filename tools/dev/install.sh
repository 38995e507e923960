# Installs what is missing: Debian packages on the system, and everything else under $CACHE.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/liteconv
VENV=$CACHE/venv
BUILDIFIER_VERSION=v0.0.0-20240918101019-be1c24cc9a44
BUILDIFIER=$CACHE/buildifier-$BUILDIFIER_VERSION/buildifier
NODE_BIN=$ROOT/tools/node_modules/.bin
BAZEL_7_PREFIX=$CACHE/bazel-7.7.1
BAZEL_7=${BAZEL_7:-$BAZEL_7_PREFIX/bin/bazel}

# Leaves the names of those that were missing in $INSTALLED.
install_packages() {
  INSTALLED=
  # On other distributions that is left to the user.
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  INSTALLED=${missing[*]}
  echo "Installing $INSTALLED" >&2
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

install_build_packages() {
  install_packages $(grep -v '^#' "$ROOT/tools/packages.txt")
  # For layering_check, Bazel lists the system's headers once. A workspace that it has built before
  # would not know the new ones.
  if [[ $INSTALLED && -e $ROOT/bazel-out ]]; then run_bazel sync --configure >&2; fi
}

install_check_packages() {
  install_packages ca-certificates clang-format-16 clang-tidy-16 git graphviz \
    g++-mingw-w64-x86-64-posix libclang-rt-16-dev python3-pip python3-venv
  install_node
  [[ -x $BUILDIFIER ]] || command -v go >/dev/null || install_packages golang-go
}

# LiteRT's GPU accelerator runs on Chromium's software Vulkan device.
install_vulkan() { install_packages chromium-common libvulkan1; }

install_python() {
  install_vulkan
  # MediaPipe links to the first two.
  install_packages libegl1 libgles2 procps
  local pins=$ROOT/tools/requirements.txt installed=$VENV/requirements.txt
  if cmp -s "$pins" "$installed"; then return; fi
  install_packages ca-certificates python3-venv
  echo "Installing Python packages into $VENV" >&2
  [[ -x $VENV/bin/pip ]] || /usr/bin/python3 -m venv "$VENV"
  "$VENV/bin/pip" install --quiet --no-deps --no-compile --requirement "$pins" >&2
  cp "$pins" "$installed"
}

install_node() { command -v npm >/dev/null || install_packages nodejs npm; }

# Node looks for packages beside the sources, so they go into the checkout.
install_javascript() {
  local pins=$ROOT/tools/package-lock.json installed=$ROOT/tools/node_modules/package-lock.json
  if cmp -s "$pins" "$installed"; then return; fi
  install_node
  npm ci --prefix "$ROOT/tools" --ignore-scripts --no-audit --no-fund --silent >&2
  cp "$pins" "$installed"
}

install_buildifier() {
  [[ -x $BUILDIFIER ]] || GOBIN=$(dirname "$BUILDIFIER") \
    go install "github.com/bazelbuild/buildtools/buildifier@$BUILDIFIER_VERSION"
}

# usage: install_from_conda FOLDER PACKAGES
install_from_conda() {
  [[ ! -d $1/conda-meta ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "Install micromamba, which fetches ${*:2}." >&2
    return 1
  fi
  micromamba create --yes --quiet --prefix "$1" --channel conda-forge "${@:2}" >&2
}

install_bazel_7() {
  command -v "$BAZEL_7" >/dev/null || install_from_conda "$BAZEL_7_PREFIX" bazel=7.7.1
}

install_linters() {
  install_build_packages
  install_check_packages
  install_python
  install_buildifier
  install_javascript
}
