"""External repositories, all made from what the distribution has installed."""

load("//tools/bazel/cross:repository.bzl", "fill_for_other_systems")

# Target name -> pkg-config packages, or linker flags for a library that ships no .pc file.
_LIBRARIES = {
    "absl": ["absl_flat_hash_map", "absl_flat_hash_set", "absl_statusor", "absl_strings"],
    "cli11": ["CLI11"],
    "eigen": ["eigen3"],
    "flatbuffers": ["flatbuffers"],
    "gtest": ["gtest_main", "gmock"],
    # Only its headers are used.
    "highway": [],
    "images": ["libturbojpeg", "libpng", "libexif"],
    "json": ["nlohmann_json"],
    "leveldb": ["-lleveldb", "snappy"],
    "minizip": ["minizip"],
    "pcre2": ["libpcre2-8"],
    "protobuf": ["protobuf"],
    "rhash": ["librhash"],
    "utf8proc": ["libutf8proc"],
    "xxhash": ["libxxhash"],
    "zlib": ["zlib"],
}

def _pkg_config(ctx, flags, packages):
    if not packages:
        return []
    result = ctx.execute(["pkg-config"] + flags + packages)
    if result.return_code != 0:
        fail("liteconv needs the packages in tools/packages.txt:\n" + result.stderr)
    return [word for word in result.stdout.strip().split(" ") if word]

def _system_libraries_impl(ctx):
    if "LITECONV_CROSS" in ctx.os.environ:
        fill_for_other_systems(ctx, ctx.os.environ["LITECONV_CROSS"])
        return
    rules = []
    for name, needs in _LIBRARIES.items():
        packages = [need for need in needs if not need.startswith("-")]
        linkopts = [need for need in needs if need.startswith("-")]
        linkopts += _pkg_config(ctx, ["--static", "--libs"], packages)
        includes = []
        for flag in _pkg_config(ctx, ["--cflags-only-I"], packages):
            includes.append("{}_{}".format(name, len(includes)))
            ctx.symlink(flag[len("-I"):], includes[-1])
        rules.append("cc_library(name = {}, hdrs = glob({}), includes = {}, linkopts = {})".format(
            repr(name),
            [folder + "/**" for folder in includes],
            includes,
            linkopts,
        ))
    ctx.file("BUILD", "\n".join(['package(default_visibility = ["//visibility:public"])'] + rules))

_system_libraries = repository_rule(implementation = _system_libraries_impl, environ = ["LITECONV_CROSS"], local = True)

def liteconv_dependencies(name = "liteconv_system"):
    """Makes the distribution's libraries available as @liteconv_system."""
    _system_libraries(name = name)

def _files_impl(ctx):
    for path, content in ctx.attr.files.items():
        ctx.file(path, content)

_files = repository_rule(implementation = _files_impl, attrs = {"files": attr.string_dict()})

def _forward_to_native(rules):
    return "".join(["def {0}(**kwargs):\n    native.{0}(**kwargs)\n".format(r) for r in rules])

# buildifier: disable=unnamed-macro
def offline_rule_sets():
    """Stands in for the rule sets that Bazel would download although liteconv uses none."""
    _files(name = "rules_cc", files = {
        "cc/BUILD": "",
        "cc/defs.bzl": _forward_to_native([
            "cc_binary",
            "cc_import",
            "cc_library",
            "cc_proto_library",
            "cc_test",
            "cc_toolchain",
            "cc_toolchain_suite",
        ]),
    })
    _files(name = "rules_python", files = {
        "python/BUILD": "",
        "python/defs.bzl": _forward_to_native(["py_binary", "py_library", "py_test"]),
    })
    _files(name = "remote_coverage_tools", files = {
        "BUILD": "\n".join([
            'filegroup(name = "{}", visibility = ["//visibility:public"])'.format(name)
            for name in ["coverage_report_generator", "lcov_merger"]
        ]),
    })
    native.local_repository(name = "rules_java", path = "/usr/share/bazel/rules/java")
    native.local_repository(name = "bazel_skylib", path = "/usr/share/bazel/tools/skylib")
