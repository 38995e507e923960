"""What @liteconv_system holds in a build for another system: toolchains, and libraries from source."""

load(":toolchains.bzl", "PLATFORMS")

# The headers that CMake and Autoconf would write for libjpeg-turbo and libexif.
_CONFIGURED = {
    "config.h": {"GETTEXT_PACKAGE": '"exif"'},
    "jconfigint.h": {
        "BUILD": '""',
        "FALLTHROUGH": "",
        "INLINE": "inline",
        "PACKAGE_NAME": '"libjpeg-turbo"',
        "SIZEOF_SIZE_T": "__SIZEOF_SIZE_T__",
        "THREAD_LOCAL": "_Thread_local",
        "VERSION": '""',
    },
    "jversion.h": {"JCOPYRIGHT": '""', "JCOPYRIGHT_SHORT": '""', "JVERSION": '""'},
}

_BUILD = """\
load("@liteconv//tools/bazel/cross:libraries.bzl", "libraries_from_source")
load("@liteconv//tools/bazel/cross:toolchains.bzl", "cross_toolchains")

package(default_visibility = ["//visibility:public"])

cross_toolchains(name = "toolchains", header_folders = {})

libraries_from_source()

exports_files(["wasm-opt"])
"""

def fill_for_other_systems(ctx, folder):
    """Writes the repository.

    Args:
      ctx: The repository rule's context.
      folder: Where tools/dev/platforms.sh has put the compilers and the sources.
    """
    ctx.file("BUILD", _BUILD.format(["/usr/aarch64-linux-gnu", "/usr/include", "/usr/lib", folder]))
    ctx.symlink(folder + "/sources", "sources")
    ctx.symlink(folder + "/emscripten/bin/wasm-opt", "wasm-opt")
    for name in ["cpu_model.cc", "prelude.h", "stand_ins.cc", "tool.sh"]:
        ctx.symlink(Label("//tools/bazel/cross:" + name), name)
    for name, macros in _CONFIGURED.items():
        ctx.file("configured/" + name, "".join(["#define %s %s\n" % each for each in macros.items()]))
    for platform in PLATFORMS:
        for tool in ["ar", "cc"]:
            command = 'LITECONV_CROSS="{}" exec "{}" {} {} "$@"'
            script = command.format(folder, ctx.path("tool.sh"), platform, tool)
            ctx.file(platform + "/" + tool, "#!/bin/sh\n" + script + "\n")
