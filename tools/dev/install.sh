# Installs what is missing: Debian packages on the system, and everything else under $CACHE.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/liteconv
VENV=$CACHE/venv
BUILDIFIER_VERSION=v0.0.0-20240918101019-be1c24cc9a44
BUILDIFIER=$CACHE/buildifier-$BUILDIFIER_VERSION/buildifier

install_packages() {
  # On other distributions that is left to the user.
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

install_build_packages() { install_packages $(grep -v '^#' "$ROOT/tools/packages.txt"); }

install_check_packages() {
  install_packages ca-certificates clang-format-16 clang-tidy-16 git python3-venv
  [[ -x $BUILDIFIER ]] || command -v go >/dev/null || install_packages golang-go
}

install_python() {
  local pins=$ROOT/tools/requirements.txt installed=$VENV/requirements.txt
  if cmp -s "$pins" "$installed"; then return; fi
  install_packages ca-certificates python3-venv
  echo "Installing Python packages into $VENV" >&2
  [[ -x $VENV/bin/pip ]] || /usr/bin/python3 -m venv "$VENV"
  "$VENV/bin/pip" install --quiet --no-deps --no-compile --requirement "$pins" >&2
  cp "$pins" "$installed"
}

install_buildifier() {
  [[ -x $BUILDIFIER ]] || GOBIN=$(dirname "$BUILDIFIER") \
    go install "github.com/bazelbuild/buildtools/buildifier@$BUILDIFIER_VERSION"
}

install_linters() {
  install_build_packages
  install_check_packages
  install_python
  install_buildifier
}
