"""One line that says what is going on, in a terminal or a notebook."""

import sys


class ProgressLine:
    def __init__(self) -> None:
        self._shown = ""

    def show(self, text: str) -> None:
        # A notebook's stream is no terminal, but it knows the carriage return.
        is_watched = sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        if is_watched and text != self._shown:
            print(
                f"\r{text:<{len(self._shown)}}",
                end="" if text else "\r",
                file=sys.stderr,
                flush=True,
            )
            self._shown = text

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(self, *_: object) -> None:
        self.show("")
