# The linters and formatters. They take files or folders, and by default the whole project.

# Sorts the files into the arrays cpp, starlark, python and typed, and moves to the project's root.
select_files() {
  local file paths=() files
  for file in "$@"; do paths+=("$(realpath -e "$file")"); done
  cd "$ROOT"
  files=$(git ls-files --cached --others --exclude-standard -- "${paths[@]}")
  cpp=() starlark=() python=() typed=()
  while read -r file; do
    [[ -f $file ]] || continue
    case $file in
      *.cc | *.h) cpp+=("$file") ;;
      *.bazel | *.bzl | WORKSPACE | */WORKSPACE) starlark+=("$file") ;;
      */test_*.py | */conftest.py) python+=("$file") ;;
      *.py) python+=("$file") typed+=("$file") ;;
    esac
  done <<<"$files"
}

format() {
  select_files "$@"
  ((${#cpp[@]} == 0)) || clang-format-16 -i "${cpp[@]}"
  ((${#starlark[@]} == 0)) || "$BUILDIFIER" -lint=fix "${starlark[@]}"
  if ((${#python[@]})); then
    "$VENV/bin/ruff" check --quiet --select I --fix "${python[@]}"
    "$VENV/bin/ruff" format --quiet "${python[@]}"
  fi
}

# Headers are checked through the source files that include them.
tidy() {
  local sources
  sources=$(printf '%s\n' "$@" | grep '\.cc$') || return 0
  if grep -q '^converter/' <<<"$sources"; then run_bazel build //schema:all || return; fi
  # One line of files for each folder.
  awk '{ folder = $0; sub("/[^/]*$", "", folder); files[folder] = files[folder] " " $0 }
       END { for (folder in files) print files[folder] }' <<<"$sources" |
    xargs --max-lines=1 --max-procs="$(nproc)" tools/dev/tidy.sh
}

lint() {
  local status=0
  select_files "$@"
  if ((${#python[@]})); then
    "$VENV/bin/ruff" check --quiet --output-format=concise "${python[@]}" || status=1
    "$VENV/bin/ruff" format --quiet --check "${python[@]}" || status=1
  fi
  ((${#typed[@]} == 0)) || "$VENV/bin/mypy" --no-error-summary "${typed[@]}" || status=1
  ((${#starlark[@]} == 0)) || "$BUILDIFIER" -mode=check -lint=warn "${starlark[@]}" || status=1
  if ((${#cpp[@]})); then
    clang-format-16 --dry-run --Werror "${cpp[@]}" || status=1
    tidy "${cpp[@]}" || status=1
  fi
  return "$status"
}
