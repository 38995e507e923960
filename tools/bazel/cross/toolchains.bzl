"""A C++ toolchain for each other system, which runs tool.sh."""

load("@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl", "tool_path")

PLATFORMS = ["linux-arm64", "macos-arm64", "wasm", "windows-x64"]

def _config_impl(ctx):
    platform = ctx.attr.platform
    tools = {"gcc": platform + "/cc", "ar": platform + "/ar"}
    unused = ["cpp", "gcov", "ld", "nm", "objdump", "strip"]
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = platform,
        host_system_name = "local",
        target_system_name = platform,
        target_cpu = platform,
        target_libc = "unknown",
        compiler = "clang",
        abi_version = "unknown",
        abi_libc_version = "unknown",
        cxx_builtin_include_directories = ctx.attr.header_folders,
        tool_paths = [
            tool_path(name = name, path = tools.get(name, "/bin/false"))
            for name in tools.keys() + unused
        ],
    )

_config = rule(implementation = _config_impl, attrs = {"header_folders": attr.string_list(), "platform": attr.string()})

def cross_toolchains(name, header_folders):
    """The suite to give to --crosstool_top. Its package holds PLATFORM/cc and PLATFORM/ar.

    Args:
      name: The suite's name.
      header_folders: Where headers are that no target declares. Bazel notices no change in them, so
        none may hold the sources or Bazel's own folders.
    """
    for platform in PLATFORMS:
        scripts = platform + "_scripts"
        native.filegroup(name = scripts, srcs = [platform + "/ar", platform + "/cc", "prelude.h", "tool.sh"])
        _config(name = platform + "_config", platform = platform, header_folders = header_folders)
        native.cc_toolchain(
            name = platform + "_toolchain",
            toolchain_config = platform + "_config",
            supports_param_files = False,
            ar_files = scripts,
            compiler_files = scripts,
            all_files = scripts,
            dwp_files = scripts,
            linker_files = scripts,
            objcopy_files = scripts,
            strip_files = scripts,
        )
    native.cc_toolchain_suite(
        name = name,
        toolchains = {platform: platform + "_toolchain" for platform in PLATFORMS},
    )
