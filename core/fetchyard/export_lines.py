"""The JSON Lines export, which the command line and the HTTP API share."""

from fetchyard.results import FetchResult, Item


class ExportLine(Item):
    """An item. A page also carries its text at the top level, where it does not repeat under `result`."""

    final_url: str | None = None
    markdown: str | None = None
    fetched_at: str | None = None


def export_line(item: Item) -> str:
    line = ExportLine(**vars(item))
    left_out: dict[str, bool | set[str]] = {
        name: True for name in ("input", "change", "line", "columns") if vars(item)[name] is None
    }
    if isinstance(item.result, FetchResult):
        line.final_url, line.markdown = item.result.final_url, item.result.markdown
        line.fetched_at = item.result.fetched_at.isoformat()
        left_out["result"] = {"markdown"}
    else:
        left_out |= dict.fromkeys(("final_url", "markdown", "fetched_at"), True)
    text = line.model_dump_json(exclude=left_out)
    # Many readers split lines at these too.
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n"
