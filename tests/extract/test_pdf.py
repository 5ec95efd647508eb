import pytest

from fetchyard.failures import FetchyardError
from fetchyard_worker.extract import extract, pdf

URL = "https://example.org/download"


def make_pdf(*pages, extra="<<>>"):
    """Each page is a list of lines. `extra` is the metadata or the encryption dictionary."""
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        stream = "BT/F 12 Tf 14 TL 50 750 Td " + " ".join(f"({line})Tj T*" for line in lines) + " ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    objects.append(extra)
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    role = "Encrypt" if "/Filter" in extra else "Info"
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/{role} {len(objects)} 0 R>>\n%%EOF".encode()


def failure(body):
    with pytest.raises(FetchyardError) as caught:
        extract(body, URL)
    return caught.value


def test_pages_are_marked_and_hyphenation_is_joined():
    body = make_pdf(["Tide report", "The har-", "bour is well-", "known"], [], ["A well-known pier"])
    document = extract(body, URL, content_type="application/octet-stream")
    assert document.markdown == "[Page 1]\n\nTide report\nThe harbour is well-known\n\n[Page 3]\n\nA well-known pier"
    assert (document.title, document.media_type) == ("Tide report", "application/pdf")
    assert "1 of the PDF's 3 pages" in document.warnings[0]


def test_metadata():
    document = extract(make_pdf(["x"], extra="<</Title(Tides)/Author(Desk)/CreationDate(D:20240309101500Z)>>"), URL)
    assert (document.title, document.byline, document.published) == ("Tides", "Desk", "2024-03-09")


def test_a_scanned_pdf_says_so():
    error = failure(make_pdf([]))
    assert (error.code, "scanned" in error.message) == ("no_content", True)


def test_an_encrypted_pdf_says_so():
    key = "<" + "ab" * 32 + ">"
    error = failure(make_pdf(["x"], extra=f"<</Filter/Standard/V 1/R 2/O{key}/U{key}/P -4>>"))
    assert (error.code, "encrypted" in error.message) == ("unsupported_type", True)


def test_a_damaged_pdf_says_so():
    assert "damaged" in failure(b"%PDF-1.4\nrubbish").message


def test_a_reader_that_overruns_is_killed(monkeypatch):
    monkeypatch.setattr(pdf, "DEADLINE_SECONDS", 0.001)
    assert failure(make_pdf(["x"])).code == "too_large"


def test_pages_read_before_a_crash_are_kept(monkeypatch, tmp_path):
    reader = tmp_path / "reader.py"
    reader.write_text("""import os; print('{"pages": 9}\\n"First"\\n"Sec', end="", flush=True); os._exit(139)""")
    monkeypatch.setattr(pdf, "_READER", reader)
    document = extract(make_pdf(["x"]), URL)
    assert document.markdown == "[Page 1]\n\nFirst"
    assert "first 1 of the PDF's 9 pages" in document.warnings[0]
