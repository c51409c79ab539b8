"""HTML pages that are one file, work offline and can send nothing anywhere."""

import base64
import hashlib
import importlib.util
import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import escape

from railsense import __version__
from railsense.reporting import wording

CHARTS = "plotly.min.js"
"""Among a page's `scripts`, the chart library."""
FOLDER = Path(__file__).parent
REPORT = "report.html"
SITES = "sites.html"

_JSON = '<script id="{}" type="application/json">'
_OFFLINE = "default-src 'none';"


def review_scripts(page: str, *own: str) -> list[str]:
    """Return the scripts of a page with a list to review, in the order in which they run.

    `page` is its folder in `static/`. That holds `page.js`, which tells the shared scripts what
    the list is, and the page's `own` views.
    """
    before = (f"shared/{name}.js" for name in ("text", "data", "marks", "store", "cells"))
    views = ("state", "charts", "lanes", "table", "detail", "clips", "saving")
    return [
        CHARTS,
        *before,
        f"{page}/page.js",
        *(f"shared/{name}.js" for name in views),
        *(f"{page}/{name}.js" for name in own),
        "shared/plan.js",  # It takes the height that the chart beside it has.
        "shared/start.js",
    ]


def write_page(
    template: str,
    path: Path,
    *,
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
    data: Mapping[str, Any] | None = None,
    **context: Any,
) -> None:
    """Fill a file of `templates/` that extends `base.html`. All text is escaped.

    `styles` and `scripts` name files of `static/`, which go into the page. No other script can
    run in it. The scripts find `data` as JSON in the element `#data`.
    """
    sources = [_static(name) for name in scripts]
    page = environment().get_template(template)
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(
            page.generate(
                policy=_policy(sources),
                styles=[_static(name) for name in ("base.css", *styles)],
                scripts=sources,
                data=data,
                version=__version__,
                **context,
            )
        )


def with_kept(page: str, kept: Mapping[str, Any], served_from: str | None) -> str | None:
    """Return a page with other content in its element `#kept`; None if it has no such element.

    A page that is `served_from` a folder is told so, and may then talk to its server.
    """
    before, opening, rest = page.partition(_JSON.format("kept"))
    if not opening:
        return None
    if served_from is not None:
        kept = {**kept, "folder": served_from}
        before = before.replace(str(escape(_OFFLINE)), f"{_OFFLINE} connect-src 'self';", 1)
    return before + opening + str(htmlsafe_json_dumps(kept)) + rest[rest.find("</script>") :]


def stored_clips(path: Path) -> list[dict[str, Any]]:
    """Return the clips in a page that was written earlier; none if it is gone or damaged."""
    try:
        data = path.read_text("utf-8").partition(_JSON.format("data"))[2].partition("</script>")[0]
        return list(json.loads(data)["clips"])
    except (OSError, ValueError, KeyError):
        return []


def data_url(content: bytes, media_type: str) -> str:
    """Return an address that holds a picture or a sound itself."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@cache
def environment() -> Environment:
    """Return the templates, which escape all text."""
    templates = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters.update(wording.FILTERS)
    return templates


def _static(name: str) -> str:
    folder = _plotly_data() if name == CHARTS else FOLDER / "static"
    return (folder / name).read_text(encoding="utf-8")


def _plotly_data() -> Path:
    """Find the script that plotly's wheel ships, without the cost of importing plotly."""
    package = importlib.util.find_spec("plotly")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'plotly'", name="plotly")
    return Path(package.origin).with_name("package_data")


def _policy(scripts: Sequence[str]) -> str:
    """Return a Content Security Policy that allows these scripts, and no connection."""
    digests = (base64.b64encode(hashlib.sha256(it.encode()).digest()).decode() for it in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests) or "'none'"
    return (
        f"{_OFFLINE} script-src {allowed}; style-src 'unsafe-inline'; "
        "img-src data: blob:; media-src data:; base-uri 'none'; form-action 'none'"
    )
