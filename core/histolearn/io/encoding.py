"""Turn a user's bytes into text. charset-normalizer finds the encoding."""

import math
from contextlib import suppress
from pathlib import Path

from charset_normalizer import from_bytes

from histolearn.io.decisions import Decisions

# Among all that it knows, the library takes short Western files for something else.
_USUAL = ["utf-8", "cp1252", "utf-16"]
_UNMARKED = ("utf-16-le", "utf-16-be")
_OFFERED = (*_USUAL, *_UNMARKED, "cp1250", "cp1251", "mac-roman", "shift_jis", "gbk", "euc-kr")
OTHER_ENCODING = "If letters look wrong, set another encoding, such as cp1251 or shift_jis."


def find_encoding(data: bytes, candidates: list[str] = _USUAL) -> str | None:
    """Return the likeliest of the candidates that can decode all the bytes, or None.

    The library is shown little of the text, since it judges text as prose, and takes a column of
    labels such as Ö and Ü for a sign of the wrong encoding.
    """
    best = from_bytes(
        data,
        cp_isolation=candidates,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    return None if best is None else best.encoding.replace("_", "-")


def decode_name(name: bytes) -> str:
    """Decode a label that a file holds as bytes."""
    return name.decode(find_encoding(name, _USUAL[:2]) or "utf-8", "backslashreplace")


def pick_encoding(log: Decisions, given: str | None, guess: str | None) -> str:
    """Record and return the encoding. Any that Python knows may be given."""
    choices: tuple[str, ...] = _OFFERED
    if given is not None:
        given = str(given).strip().lower()
        with suppress(LookupError, ValueError):
            "a".encode(given)
            choices = (*choices, given)
    elif guess is None:
        doubt = "this is not UTF-8, UTF-16 or Windows-1252 text. Is the extension right?"
        raise log.ask(doubt, "encoding", choices[len(_USUAL) :])
    return str(log.pick("encoding", given, dict.fromkeys(choices), guess))


def as_utf8(data: bytes, log: Decisions, given: str | None = None) -> bytes:
    """Return a file's bytes as UTF-8, with plain line ends and no byte-order mark."""
    encoding = pick_encoding(log, given, None if given else find_encoding(data))
    try:
        data = data.decode(encoding).lstrip("\ufeff").encode()
    except UnicodeError:
        raise log.error(
            f"this is not {encoding} text. It is cut off, or has another encoding or the wrong "
            "extension."
        ) from None
    if b"\0" in data:
        doubt = "this holds zero bytes. It is damaged, is no text, or is UTF-16 with no mark."
        raise log.ask(doubt, "encoding", _UNMARKED)
    if encoding == "cp1252" and given is None:
        log.notes.append(f"The text is read as cp1252 (Western European). {OTHER_ENCODING}")
    elif encoding != "utf-8":
        log.notes.append(f"The text is read as {encoding}.")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removesuffix(b"\x1a")


def read_text(path: Path) -> str:
    """Return a text file's contents, with plain line ends."""
    return as_utf8(path.read_bytes(), Decisions(path.name)).decode()
