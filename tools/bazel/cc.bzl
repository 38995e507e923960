"""C++ targets with the project's flags, which must also hold inside a consumer's workspace."""

# No fused multiply-add: folded constants are the same bytes on every machine.
_COPTS = ["-std=c++20", "-Wall", "-Wextra", "-Wno-missing-field-initializers", "-ffp-contract=off"]

def _joined_source(ctx):
    unit = ctx.actions.declare_file(ctx.label.name + ".cc")
    lines = ['#include "%s/%s"\n' % (ctx.label.package, path) for path in ctx.attr.paths]
    ctx.actions.write(unit, "".join(lines))
    return DefaultInfo(files = depset([unit]))

joined_source = rule(implementation = _joined_source, attrs = {"paths": attr.string_list()})

def liteconv_library(name, files = ["**"], exclude = [], system_files = {}, joined = False, **kwargs):
    """A library of the source files that match `files`: by default the whole package, tests aside.

    Args:
      name: The target's name.
      files: Globs of its sources and headers.
      exclude: Globs of files to leave out.
      system_files: Globs of more sources and private headers, by the condition that selects them.
      joined: Whether to compile its sources as one unit. For many small files that takes a third of
        the time, most of which goes on headers. Their private names then have to differ.
      **kwargs: Passed on to cc_library.
    """
    paths = native.glob(files, exclude = exclude + ["**/*_test.cc"])
    sources = [path for path in paths if path.endswith(".cc")]
    if joined:
        joined_source(name = name + "_joined", paths = sources)
    by_system = {condition: native.glob(globs) for condition, globs in system_files.items()}
    native.cc_library(
        name = name,
        srcs = ([name + "_joined"] if joined else sources) + (select(by_system) if by_system else []),
        hdrs = [path for path in paths if path.endswith(".h")],
        textual_hdrs = kwargs.pop("textual_hdrs", []) + (sources if joined else []),
        copts = _COPTS,
        linkstatic = True,
        **kwargs
    )

def liteconv_binary(name, **kwargs):
    """A fully static program. For another system, .bazelrc has more of the linker's flags."""
    manifest = "//tools/bazel/cross:windows.manifest"
    native.cc_binary(
        name = name,
        copts = _COPTS,
        additional_linker_inputs = [manifest],
        linkopts = select({
            "//conditions:default": ["-static", "-pthread"],
            "//tools/bazel/cross:macos-arm64": [],
            "//tools/bazel/cross:wasm": [],
            "//tools/bazel/cross:windows-x64": ["$(location {})".format(manifest)],
        }),
        **kwargs
    )

def liteconv_test(name, deps, **kwargs):
    """One GoogleTest program of every test file in the package."""
    native.cc_test(
        name = name,
        size = "small",
        srcs = native.glob(["**/*_test.cc"]),
        copts = _COPTS + ["-O0"],
        linkstatic = True,
        deps = deps + ["@liteconv_system//:gtest"],
        **kwargs
    )

def liteconv_fuzzer(name, linkopts, **kwargs):
    """A libFuzzer program of every source file in the package. It needs --config=fuzz."""
    native.cc_binary(
        name = name,
        srcs = native.glob(["*.cc", "*.h"]),
        copts = _COPTS,
        linkopts = linkopts + ["-fsanitize=fuzzer"],
        tags = ["manual"],
        **kwargs
    )
