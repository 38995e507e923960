"""What repositories.bzl gives to a WORKSPACE, for MODULE.bazel."""

load(":repositories.bzl", "liteconv_dependencies")

def _system_libraries_impl(_ctx):
    liteconv_dependencies()

system_libraries = module_extension(implementation = _system_libraries_impl)
