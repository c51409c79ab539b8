"""HTML pages that are one file, work offline and can send nothing anywhere."""

import base64
import hashlib
import importlib.util
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from railsense import __version__
from railsense.reporting import wording

CHARTS = "plotly.min.js"
"""Among a page's `scripts`, the chart library."""
FOLDER = Path(__file__).parent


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
    page = _environment().get_template(template)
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


def data_url(content: bytes, media_type: str) -> str:
    """Return an address that holds a picture or a sound itself."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters.update(wording.FILTERS)
    return environment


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
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; "
        "img-src data: blob:; media-src data:; base-uri 'none'; form-action 'none'"
    )
