"""The program, for which a Keras or PyTorch file is exported first."""

import subprocess
import sys
from pathlib import Path

from liteconv._commands import scratch
from liteconv._conversion import export_of
from liteconv._frameworks import needs_framework
from liteconv._frameworks.export import Request
from liteconv._program import program
from liteconv._results import Error


def exported(word: str, folder: Path) -> str:
    """The argument that stands for `word`, which may be KEY=PATH."""
    key, equals, path = ("", "", word) if Path(word).exists() else word.partition("=")
    if word.startswith("-") or not Path(path).is_file() or not needs_framework(Path(path)):
        return word
    folder.mkdir()
    export, notes = export_of(path, Request(), {}, folder)
    for note in notes:
        print(note, file=sys.stderr)
    # Of several models, each takes its key from its file's name.
    named = export.path.rename(export.path.with_stem(Path(path).stem))
    return f"{key}{equals}{named}"


def main() -> int:
    try:
        with scratch() as folder:
            words = sys.argv[1:]
            for i, word in enumerate(words):
                if i > 0 and words[i - 1] not in ("-o", "--output"):
                    words[i] = exported(word, folder / str(i))
            return subprocess.run([program(), *words], check=False).returncode
    except Error as error:
        print(f"liteconv: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
