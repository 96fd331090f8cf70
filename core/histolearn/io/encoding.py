"""Read a text file in any of the encodings that spreadsheets write."""

import codecs
from pathlib import Path

from histolearn.io.decisions import Decisions

_ENCODINGS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "mac-roman")
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive (.xlsx, .npz or .zip)",
    b"MATLAB ": "a MATLAB file (.mat)",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (.xls)",
    b"\x1f\x8b": "a gzip archive, to be unpacked first",
    b"@relation": "an ARFF file (.arff)",
}


def read_utf8(path: Path, log: Decisions, encoding: str | None, arff: bool = False) -> bytes:
    """Return the file as UTF-8, with plain line ends and no byte-order mark."""
    data = path.read_bytes()
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature) and not (arff and signature == b"@relation"):
            raise log.error(f"this is {kind}. Give it the right extension.")
    if encoding is not None or not data.isascii() or b"\0" in data:
        guess = _guess(data)
        encoding = log.pick("encoding", encoding, _ENCODINGS, guess)
        try:
            data = data.decode(encoding).lstrip("\ufeff").encode()
        except UnicodeError:
            raise log.error(
                f"this is not {encoding} text. It is cut off, or has another encoding or the "
                "wrong extension."
            ) from None
        if b"\0" in data:
            raise log.error("this is not a text file. Check its extension and encoding.")
        if encoding != "utf-8":
            log.notes.append(f"The text is read as {encoding}.")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data.startswith(b"```"):  # The fence of a table copied from Markdown.
        data = b"\n" + data.partition(b"\n")[2].rstrip().removesuffix(b"```")
    return data.removesuffix(b"\x1a")


def _guess(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd = data[:400:2].count(0), data[1:400:2].count(0)
    if even + odd > len(data[:400]) / 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    try:
        data.decode()
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"
