"""From a file's bytes to its text."""

from __future__ import annotations

import codecs
import re

from ..errors import InputError

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls or password-protected Office file",
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x1f\x8b": "a compressed (gzip) file",
    b"PAR1\x15": "a Parquet file",
    b"\x89HDF": "an HDF5 file",
    b"\x93NUMPY": "a NumPy file",
    b"SQLite format 3": "an SQLite database",
    b"{\\rtf": "an RTF document",
}
# What Excel writes as "CSV" on Windows in each region.
_LEGACY = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "cp950"]
_CONTROLS = re.compile("[\0-\x08\x0e-\x19\x1c-\x1f]")
_MARKUP = re.compile(r"\s*<(?:\?xml|!doctype|html|table)\b", re.IGNORECASE)
_FENCED = re.compile(r"(\s*)```[\w-]*[ \t]*(\n.*\n)```\s*", re.DOTALL)
_SAMPLE = 200_000


def not_a_table(name: str, kind: str) -> InputError:
    return InputError(f"{name} is {kind}, which cannot be read as a table. Save it as CSV, xlsx or JSON.")


def decode(data: bytes, name: str) -> tuple[str, list[str]]:
    """The text, with \\n for every line end, and a note if the encoding had to be guessed."""
    for start, kind in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise not_a_table(name, kind)
    encoding = next((e for mark, e in _MARKS.items() if data.startswith(mark)), None) or _wide_encoding(data)
    if encoding is None:
        _refuse_binary(data[:_SAMPLE].decode("latin-1"), name)
    notes = []
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        legacy = None if encoding else _legacy_encoding(data)
        if legacy is None:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{name}, line {line}: the text is damaged or in an unknown encoding. Save it as UTF-8."
            ) from None
        text = data.decode(legacy)
        notes.append(f"Assumed the {legacy} encoding. If letters look wrong, save the file as UTF-8.")
    _refuse_binary(text[:_SAMPLE], name)
    if _MARKUP.match(text.lstrip("\ufeff")):
        raise not_a_table(name, "a web page or XML")
    text = re.sub("\r\r?\n?", lambda end: "\n\n" if end[0] == "\r\r" else "\n", text).rstrip("\x1a\0")
    # Files joined end to end keep a byte-order mark at the start of each part.
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n")
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1] + fenced[2]
    return text, notes


def _refuse_binary(sample: str, name: str) -> None:
    sample = sample.rstrip("\0") or sample
    if len(_CONTROLS.findall(sample)) > max(1, len(sample) // 25):
        raise not_a_table(name, "binary data")


def _wide_encoding(data: bytes) -> str | None:
    """UTF-16 without a mark shows as zero bytes in every other place."""
    sample = data[:2000]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(1, len(sample) // 8) and min(even, odd) * 5 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _legacy_encoding(data: bytes) -> str | None:
    lenient = data.decode("utf-8", "replace")
    broken = lenient.count("\ufffd")
    if len(lenient) - len(lenient.encode("ascii", "ignore")) >= 2 * broken:
        return None  # Mostly UTF-8: any other encoding would garble the part that is sound.
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[:_SAMPLE]
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    # Detectors misjudge short Western text, where accents come one or two at a time among ASCII letters.
    if sum(run for run in runs if run > 2) * 4 <= sum(runs) and _decodes(data, "cp1252"):
        return "cp1252"
    from charset_normalizer import from_bytes

    guesses = from_bytes(
        sample.rsplit(b"\n", 1)[0] if len(sample) == _SAMPLE else sample, cp_isolation=_LEGACY
    )
    return next((guess.encoding for guess in guesses if _decodes(data, guess.encoding)), None)


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True
