"""Bytes to text by the rules that browsers follow: byte order mark, header, declaration, then detection."""

import codecs
import re

import webencodings

_MARKS = ((codecs.BOM_UTF8, "utf-8-sig"), (codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF32_BE, "utf-32"),
          (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))  # fmt: skip
_IN_HEADER = re.compile(r"""charset\s*=\s*["']?([\w:.-]+)""", re.I)
_IN_MARKUP = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<(?:meta\s[^<>]{0,300}?charset|\?xml\s[^<>]{0,100}?encoding)\s*=\s*["']?\s*([\w:.-]+)""",
    re.I | re.S,
)
_DECLARATION_BYTES = 16_384
# On the web these labels mean the vendors' larger character sets.
_SUPERSETS = {"gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949", "big5": "big5hkscs"}
# Detection among all of Python's codecs picks DOS and Mac code pages that no site uses.
_DETECTABLE = ["cp1252", "cp932", "euc_jp", "gb18030", "big5", "cp949", "cp1250", "iso8859_2", "cp1251", "koi8_r",
               "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"]  # fmt: skip
_HIRAGANA = re.compile("[\u3041-\u3096]")
# Windows-1252 is the browsers' default, and statistics cannot tell it from the other Latin code pages.
_WESTERN = re.compile(r"(?:[\x00-\x7f\xa0]++|[à-ïñ-üßÀ-ÏÑ-Üœ‘’“”„–—…•«»©®™°§·€£½×¡]{1,3}+(?![^\x00-\x7f\xa0]))*+")
_TAG = re.compile(rb"<[/!a-zA-Z][\x20-\x3b\x3d\x3f-\x7e\s]*>")


def marked_encoding(body: bytes) -> str | None:
    return next((encoding for mark, encoding in _MARKS if body.startswith(mark)), None)


def header_encoding(content_type: str | None) -> str | None:
    found = _IN_HEADER.search(content_type or "")
    return _codec(found[1]) if found else None


def decode(body: bytes, content_type: str | None) -> str:
    encoding = marked_encoding(body) or header_encoding(content_type) or _declared(body)
    return body.decode(encoding, "replace") if encoding else _detect(body)


def _codec(label: str) -> str | None:
    encoding = webencodings.lookup(label)
    if encoding is None or encoding.name in ("replacement", "x-user-defined"):
        return None
    return _SUPERSETS.get(encoding.codec_info.name, encoding.codec_info.name)


def _declared(body: bytes) -> str | None:
    if not body[:_DECLARATION_BYTES].lstrip().startswith(b"<"):
        return None  # a text that quotes a meta tag does not declare anything
    for found in _IN_MARKUP.finditer(body, 0, _DECLARATION_BYTES):
        if found[1] and (codec := _codec(found[1].decode())):
            # Bytes in which the declaration could be read as ASCII are not UTF-16, whatever it says.
            return "utf-8" if codec.startswith("utf-16") else codec
    return None


def _detect(body: bytes) -> str:
    if body.isascii() and b"\x1b$B" in body:
        return body.decode("iso2022_jp_ext", "replace")
    text = body.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    # A cut or a stray byte does not make UTF-8 another encoding.
    if not broken or 10 * broken < len(text) - len(text.encode("ascii", "ignore")):
        return text
    sample = b" ".join([part for part in _TAG.split(body[:500_000]) if not part.isascii()][:400])
    if _WESTERN.fullmatch(sample.decode("cp1252", "replace")):
        return body.decode("cp1252", "replace")
    # On a short text the detector takes Japanese for Korean. No other encoding's bytes read as this much hiragana.
    as_japanese = sample.decode("cp932", "replace")
    if "\ufffd" not in as_japanese and 5 * len(_HIRAGANA.findall(as_japanese)) > sum(c > "\x7f" for c in as_japanese):
        return body.decode("cp932", "replace")
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_DETECTABLE, preemptive_behaviour=False).best()
    return body.decode(_SUPERSETS.get(best.encoding, best.encoding) if best else "cp1252", "replace")
