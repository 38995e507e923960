"""The libraries, from the distribution's sources: only the files that liteconv links.

Their public headers are those of the installed packages, which tool.sh puts on the include path.
"""

_SOURCES = "external/liteconv_system/sources/"

def _within(folder, patterns):
    return ["sources/{}/{}".format(folder, pattern) for pattern in patterns]

def _library(name, folder, sources, exclude = [], copts = [], deps = []):
    native.cc_library(
        name = name,
        srcs = native.glob(_within(folder, sources), _within(folder, exclude + ["**/*test*", "**/*benchmark*"])),
        textual_hdrs = native.glob(_within(folder, ["**/*.h", "**/*.inc", "**/*.c"]), allow_empty = True),
        copts = ["-w", "-iquote", _SOURCES + folder] + copts,
        linkstatic = True,
        deps = deps,
    )

def _abseil():
    _library("absl", "abseil", ["absl/{}.cc".format(name) for name in [
        "base/internal/" + name
        for name in ["cycleclock", "low_level_alloc", "raw_logging", "spinlock", "spinlock_wait"] +
                    ["strerror", "sysinfo", "thread_identity", "throw_delegate", "unscaledcycleclock"]
    ] + [
        "container/internal/raw_hash_set",
        "hash/internal/*",
        "numeric/int128",
        "profiling/internal/exponential_biased",
        "status/*",
        "strings/**/*",
        "synchronization/mutex",
        "synchronization/internal/*",
        "time/clock",
        "time/duration",
        "time/time",
        "types/bad_optional_access",
    ]], copts = ["-std=c++17"], deps = ["stand_ins"])

def _protobuf():
    _library(
        "protobuf",
        "protobuf/src/google/protobuf",
        ["*.cc", "io/*.cc", "stubs/*.cc"],
        # The well-known types, but for descriptor.pb.cc.
        exclude = [name + ".pb.cc" for name in [
            "any",
            "api",
            "duration",
            "empty",
            "field_mask",
            "source_context",
            "struct",
            "timestamp",
            "type",
            "wrappers",
        ]],
        copts = ["-std=c++20", "-idirafter", _SOURCES + "protobuf/src"],
    )

def _leveldb():
    _library("snappy", "snappy", ["snappy.cc", "snappy-s*.cc"], copts = ["-std=c++17"])
    _library(
        "leveldb",
        "leveldb",
        ["table/*.cc", "util/*.cc"],
        exclude = ["util/env_*.cc"],
        copts = ["-std=c++17", "-DLEVELDB_PLATFORM_POSIX", "-DHAVE_SNAPPY"],
        deps = ["snappy", "stand_ins"],
    )

def _images():
    native.cc_library(name = "configured", hdrs = native.glob(["configured/*"]), includes = ["configured"])
    _library("exif", "libexif", ["libexif/**/*.c"], copts = ["-I" + _SOURCES + "libexif"], deps = ["configured"])
    _library(
        "jpeg",
        "libjpeg-turbo",
        ["j*.c", "turbojpeg.c", "transupp.c", "*bmp.c", "*ppm.c"],
        # Others include these.
        exclude = ["*ext.c", "*565.c", "jstdhuff.c", "jpegtran.c"],
        copts = ["-DBMP_SUPPORTED", "-DPPM_SUPPORTED", "-I" + _SOURCES + "libjpeg-turbo"],
        deps = ["configured"],
    )
    _library(
        "png",
        "libpng1.6",
        ["png*.c"],
        copts = ["-DPNG_ARM_NEON_OPT=0"],
        deps = ["zlib"],
    )
    native.cc_library(name = "images", deps = ["exif", "jpeg", "png"])

# buildifier: disable=unnamed-macro
def libraries_from_source():
    """The targets of repositories.bzl, but for GoogleTest."""
    for name in ["cli11", "eigen", "flatbuffers", "json"]:
        native.cc_library(name = name)
    native.cc_library(name = "stand_ins", srcs = ["stand_ins.cc"], copts = ["-std=c++17"], linkstatic = True)
    native.cc_library(
        name = "highway",
        srcs = select({
            "//conditions:default": [],
            "@//tools/bazel/cross:windows-x64": ["cpu_model.cc"],
        }),
        copts = ["-std=c++20"],
        linkstatic = True,
    )
    native.cc_library(name = "xxhash", defines = ["XXH_INLINE_ALL"])
    native.cc_library(
        name = "rhash",
        defines = ["LITECONV_LEVELDB_CRC32C"],
        includes = ["sources/leveldb"],
        deps = ["leveldb"],
    )
    _abseil()
    _images()
    _leveldb()
    _protobuf()
    _library("minizip", "zlib/contrib/minizip", ["ioapi.c", "unzip.c", "zip.c"], copts = ["-DIOAPI_NO_64"], deps = ["zlib"])
    _library(
        "pcre2",
        "pcre2/src",
        ["pcre2_*.c"],
        exclude = ["*_dftables.c", "*_fuzzsupport.c", "*_jit_m*.c", "*_printint.c", "*_ucptables.c"],
        copts = [
            "-DHAVE_CONFIG_H",
            "-DHAVE_MEMMOVE",
            "-DPCRE2_CODE_UNIT_WIDTH=8",
            "-DSUPPORT_PCRE2_8",
            "-DSUPPORT_UNICODE",
        ],
    )
    _library("utf8proc", "utf8proc", ["utf8proc.c"])
    _library("zlib", "zlib", ["*.c"], exclude = ["gz*.c"])
