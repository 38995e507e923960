workspace(name = "liteconv")

load("//tools/bazel:repositories.bzl", "liteconv_dependencies", "offline_rule_sets")

offline_rule_sets()

liteconv_dependencies()
