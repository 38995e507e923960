# Fuzzing, which docs/robustness.md describes. Corpora and findings are kept under $CACHE.

FUZZ=$CACHE/fuzz
FUZZ_READERS=(tensorflow onnx hlo stablehlo checkpoint numpy tflite text folder bundle image)

make_seeds() {
  [[ -d $FUZZ/corpus ]] && return
  build
  install_python
  mkdir -p "$FUZZ"
  conformance -n2 --basetemp="$FUZZ/models"
  TF_CPP_MIN_LOG_LEVEL=3 "$VENV/bin/python" "$ROOT/tools/fuzz/seeds.py" "$FUZZ/models" "$FUZZ/corpus"
  rm -rf "$FUZZ/models"
}

# usage: fuzz [READER] [SECONDS or FILE]
fuzz() {
  local reader program readers=("${FUZZ_READERS[@]}")
  local limits=(-timeout=60 -malloc_limit_mb=1024 -rss_limit_mb=4096 -handle_xfsz=0)
  if [[ ${1:-0} == *[!0-9]* ]]; then readers=("$1") && shift; fi
  if [[ " ${FUZZ_READERS[*]} " != *" ${readers[0]} "* ]]; then
    echo "There is no reader ${readers[0]}; there are ${FUZZ_READERS[*]}" >&2
    return 2
  fi
  install_build_packages
  install_check_packages
  run_bazel build --config=fuzz //tools/fuzz
  program=$(run_bazel info --config=fuzz bazel-bin)/tools/fuzz/fuzz
  if [[ -f ${1:-} ]]; then FUZZ_READER=${readers[0]} exec "$program" "${limits[@]}" "$@"; fi
  make_seeds
  # With so many features, the entropic schedule would take most of the time. Recording where memory
  # was allocated would take a fifth; repeating a finding shows that.
  export ASAN_OPTIONS=malloc_context_size=0:${ASAN_OPTIONS:-}
  for reader in "${readers[@]}"; do
    FUZZ_READER=$reader "$program" "${limits[@]}" -max_total_time="${1:-600}" -max_len=32768 \
      -entropic=0 -artifact_prefix="$FUZZ/$reader-" "$FUZZ/corpus/$reader"
  done
}
