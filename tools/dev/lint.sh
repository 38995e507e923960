# The linters and formatters. They take files or folders, and by default the whole project.

# Sorts the files into the arrays cpp, starlark, python, typed, scripts and web, and moves to the project's root.
select_files() {
  local file paths=() files
  for file in "$@"; do paths+=("$(realpath -e "$file")"); done
  cd "$ROOT"
  files=$(git ls-files --cached --others --exclude-standard -- "${paths[@]}")
  cpp=() starlark=() python=() typed=() scripts=() web=()
  while read -r file; do
    [[ -f $file ]] || continue
    case $file in
      *.cc | *.h) cpp+=("$file") ;;
      *.bazel | *.bzl | WORKSPACE | */WORKSPACE) starlark+=("$file") ;;
      *.js | *.ts) scripts+=("$file") web+=("$file") ;;
      *.css) web+=("$file") ;;
      */test_*.py | */conftest.py) python+=("$file") ;;
      *.py) python+=("$file") typed+=("$file") ;;
    esac
  done <<<"$files"
}

prettier() { "$NODE_BIN/prettier" --log-level=warn --print-width=100 "$@"; }

format() {
  select_files "$@"
  ((${#cpp[@]} == 0)) || clang-format-16 -i "${cpp[@]}"
  ((${#starlark[@]} == 0)) || "$BUILDIFIER" -lint=fix "${starlark[@]}"
  ((${#web[@]} == 0)) || prettier --write "${web[@]}"
  if ((${#python[@]})); then
    "$VENV/bin/ruff" check --quiet --select I --fix "${python[@]}"
    "$VENV/bin/ruff" format --quiet "${python[@]}"
  fi
}

# Runs a command on the files of standard input, once for each folder, on all cores.
for_each_folder() {
  awk '{ folder = $0; sub("/[^/]*$", "", folder); files[folder] = files[folder] " " $0 }
       END { for (folder in files) print files[folder] }' |
    xargs --max-lines=1 --max-procs="$(nproc)" "$@"
}

generate_headers() { run_bazel build //schema:all //converter/check:litert_helper //tools/cli:view.{css,js}.inc; }

# Headers are checked through the source files that include them.
tidy() {
  local sources
  sources=$(printf '%s\n' "$@" | grep '\.cc$') || return 0
  if grep -qE '^(converter|tools)/' <<<"$sources"; then generate_headers || return; fi
  link_library_headers
  LITECONV_CROSS=$CROSS for_each_folder tools/dev/tidy.sh <<<"$sources"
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
  ((${#web[@]} == 0)) || prettier --check "${web[@]}" || status=1
  if ((${#scripts[@]})); then
    "$NODE_BIN/tsc" --project tools || status=1
    (cd tools && "$NODE_BIN/eslint" "${scripts[@]/#/$ROOT/}") || status=1
  fi
  if ((${#cpp[@]})); then
    clang-format-16 --dry-run --Werror "${cpp[@]}" || status=1
    tidy "${cpp[@]}" || status=1
  fi
  return "$status"
}
