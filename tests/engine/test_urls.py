import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fetchyard import FetchyardError, urls

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)
tails = st.lists(
    st.sampled_from([*"/./?&=#%\\ ;aZ~é中", "..", "%2e", "%2F", "%7e", "utm_x=1", "%25"]), max_size=12
).map("".join)


@pytest.mark.parametrize(
    ("given_url", "normal"),
    [
        ("HTTP://Example.ORG:80", "http://example.org/"),
        ("example.org/docs", "https://example.org/docs"),
        ("https://example.org./a/./b/../c#top", "https://example.org/a/c"),
        ("https://example.org/x?utm_source=a&page=2&fbclid=b", "https://example.org/x?page=2"),
        ("https://example.org/%7euser/a%2fb/ü ber", "https://example.org/~user/a%2Fb/%C3%BC%20ber"),
        ("https://straße.example/", "https://xn--strae-oqa.example/"),
        ("http://2130706433:8080/", "http://127.0.0.1:8080/"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("http://0177.0.0.1/", "http://127.0.0.1/"),
        ("http://[0:0:0:0:0:0:0:1]/", "http://[::1]/"),
        ("http://example.org\\@other.example/", "http://example.org/@other.example/"),
    ],
)
def test_normal_forms(given_url, normal):
    assert urls.normalize(given_url) == normal


@pytest.mark.parametrize(
    "bad",
    ["", "no url", "file:///etc/passwd", "http://", "http://[x", "http://a:99999/", "http://a b/", "http://1.2.3.999/"],
)
def test_what_is_not_a_web_address_is_refused(bad):
    with pytest.raises(FetchyardError, match="is not a web address"):
        urls.clean(bad)


@pytest.mark.parametrize("start", ["https://me:hunter2", "ftp://me:hunter2", "me:hunter2", "http://me:hunter2/x"])
def test_credentials_are_refused_and_not_repeated(start):
    with pytest.raises(FetchyardError) as raised:
        urls.clean(f"{start}@example.org/")
    assert "hunter2" not in raised.value.message


@seeded
@given(tails)
def test_normalizing_twice_changes_nothing_and_keeps_the_host(tail):
    normal = urls.normalize(f"http://example.org/{tail}")
    assert urls.normalize(normal) == normal == urls.normalize(urls.clean(f"http://example.org/{tail}"))
    assert normal.isascii() and urls.hostname(normal) == "example.org"


@seeded
@given(st.sampled_from(["", "http://", "https://a"]), st.text())
def test_any_text_gives_a_url_or_our_error(start, text):
    normal = urls.try_normalize(start + text)
    assert normal is None or (normal.isascii() and normal.isprintable() and " " not in normal)
