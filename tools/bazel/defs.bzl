"""Rules that convert and check models in other workspaces. See docs/bazel.md."""

_ATTRS = {
    "src": attr.label(
        doc = "The model: a file, a generated folder, or a filegroup of a SavedModel's files.",
        allow_files = True,
        mandatory = True,
    ),
    "data": attr.label_list(
        doc = "Other files that liteconv reads, such as external weights and samples.",
        allow_files = True,
    ),
    "flags": attr.string_list(
        doc = "Arguments for liteconv, one an item. $(location LABEL) names a file of `data`.",
    ),
    # Tests take it from the same configuration as actions, so that it is compiled once.
    "_tool": attr.label(
        default = Label("//tools/bazel:tool"),
        allow_single_file = True,
        cfg = "exec",
    ),
}

def _model(ctx):
    """The file of `src` to name on the command line."""
    files = ctx.files.src
    if len(files) != 1:
        files = [file for file in files if file.basename in ["saved_model.pb", "saved_model.pbtxt"]]
    if len(files) != 1:
        fail("{} is neither one file nor the files of one SavedModel; ".format(ctx.attr.src.label) +
             "name the model's own file here, and list the others in `data`", attr = "src")
    return files[0]

def _expand(ctx, flags):
    return [ctx.expand_location(flag, ctx.attr.data) for flag in flags]

def _tflite_model_impl(ctx):
    output = ctx.outputs.out
    command = ["./" + ctx.file._tool.path, "convert", _model(ctx).path, "-o", output.path]

    # actions.run would look on the PATH for a binary that lies at the workspace's root.
    ctx.actions.run_shell(
        command = 'exec "$@"',
        arguments = command + _expand(ctx, ctx.attr.flags),
        tools = [ctx.file._tool],
        inputs = ctx.files.src + ctx.files.data,
        outputs = [output],
        mnemonic = "TfliteConvert",
        progress_message = "Converting {}".format(output.short_path),
    )
    return [DefaultInfo(files = depset([output]), runfiles = ctx.runfiles([output]))]

_tflite_model = rule(
    implementation = _tflite_model_impl,
    attrs = dict(_ATTRS, out = attr.output(mandatory = True)),
)

def tflite_model(name, **kwargs):
    """Runs `liteconv convert` on `src` with `data` and `flags`, and gives NAME.tflite."""
    _tflite_model(name = name, out = name + ".tflite", **kwargs)

def _shell_quote(word):
    return "'" + word.replace("'", "'\\''") + "'"

def _tflite_model_test_impl(ctx):
    # A test finds its files among its runfiles, not where they were built.
    flags = _expand(ctx, [flag.replace("$(location", "$(rootpath") for flag in ctx.attr.flags])
    command = ["./" + ctx.file._tool.short_path, "check", _model(ctx).short_path] + flags
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(
        script,
        '#!/bin/sh\nexec {} ${{XML_OUTPUT_FILE:+--junit "$XML_OUTPUT_FILE"}} "$@"\n'.format(
            " ".join([_shell_quote(word) for word in command]),
        ),
        is_executable = True,
    )
    runfiles = ctx.runfiles([ctx.file._tool] + ctx.files.src + ctx.files.data)
    return [DefaultInfo(executable = script, runfiles = runfiles)]

tflite_model_test = rule(
    doc = "Runs `liteconv check` on `src`, which is a source model or a .tflite file.",
    implementation = _tflite_model_test_impl,
    attrs = _ATTRS,
    test = True,
)
