"""A new agent asks what is stored, searches it by name, and reads the version that was cited."""

from tests.support.site import page


def test_an_agent_finds_a_collection_and_reads_the_cited_version(caller, make_site):
    site = make_site({"/": page("Routing", text="In this release, routes are declared with the zebra function.")})
    caller.ok("crawl_site", url=site.url, collection="django-4.2")
    site.routes["/"] = page("Routing", text="Routes are now declared with the okapi function instead.")
    assert "okapi" in caller.ok("fetch_url", url=site.url, fresh=True).text
    assert "django-4.2: 1 page," in caller.ok("list_collections").text
    assert caller.ok("list_collections", collection="django-4.2").data["items"][0]["title"] == "Routing"
    found = caller.ok("search", query="how are routes declared", collection="django-4.2")
    ref = f"ref:{found.data['results'][0]['ref']}"
    assert f'fetch_url(url="{ref}", collection="django-4.2")' in found.text
    first = caller.ok("fetch_url", url=ref, collection="django-4.2", max_chars=20)
    assert 'collection="django-4.2"' in first.data["next"]
    assert "zebra" in caller.ok("fetch_url", url=ref, collection="django-4.2", query="routes").text
    answer = caller.ok("search_and_summarize", query="Which function declares routes?", collection="django-4.2")
    assert f'job_id="{answer.data["job_id"]}"' in answer.text
    assert "zebra" in caller.ok("fetch_url", url=site.url, job_id=answer.data["job_id"]).text
    assert "django-4.2" in caller.error("search", query="routes", collection="django")


def test_an_agent_reads_an_added_file_and_no_other(caller, served, tmp_path):
    added, other = tmp_path / "added.txt", tmp_path / "other.txt"
    for file in (added, other):
        file.write_text(f"The text of {file.name}.")
    served.client.add(added, collection="notes")
    assert "The text of added.txt." in caller.ok("fetch_url", url=added.as_uri()).text
    for place in ({}, {"collection": "notes"}):
        assert "holds no page" in caller.error("fetch_url", url=other.as_uri(), **place)
