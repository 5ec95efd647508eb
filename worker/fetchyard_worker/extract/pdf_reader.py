"""The child process that runs PDFium: a PDF on stdin, and one line of JSON for the file and each page on stdout.

It is run by its path, and imports nothing of Fetchyard, so that it starts quickly.
"""

import contextlib
import json
import sys

import pypdfium2  # type: ignore[import-untyped]

_MAX_MEMORY_BYTES = 2 << 30


def main() -> None:
    _limit_resources(int(sys.argv[1]))
    try:
        pdf = pypdfium2.PdfDocument(sys.stdin.buffer.read())
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        _send({"error": "encrypted" if locked else "damaged"})
        return
    details = {"pages": len(pdf)}
    for key in ("Title", "Author", "CreationDate"):
        with contextlib.suppress(UnicodeError):
            details[key] = pdf.get_metadata_value(key)
    _send(details)
    room = int(sys.argv[2])
    for index in range(len(pdf)):
        try:
            page = pdf[index]
            text = page.get_textpage().get_text_range()
            page.close()
        except pypdfium2.PdfiumError:
            text = ""
        room -= len(text)
        if room < 0:
            return
        _send(text)


def _limit_resources(seconds: int) -> None:
    """The limit on CPU time ends this process even if its parent has died."""
    if sys.platform != "win32":
        import resource

        for limit, value in ((resource.RLIMIT_CPU, seconds), (resource.RLIMIT_DATA, _MAX_MEMORY_BYTES)):
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(limit, (value, value))


def _send(value: object) -> None:
    print(json.dumps(value), flush=True)


if __name__ == "__main__":
    main()
