"""The HTML form that all results share: a title, notices, facts and the top of a table."""

from collections.abc import Mapping, Sequence

from railsense.reporting.pages import environment

SHOWN = 10


def cell(
    title: str,
    facts: Mapping[str, object],
    rows: Sequence[Mapping[str, object]] = (),
    *,
    total: int | None = None,
    notices: Sequence[str] = (),
) -> str:
    """Fill the form, leaving out empty facts and columns. `rows` are the first of `total`."""
    used = [
        name for name in (rows[0] if rows else ()) if any(row[name] is not None for row in rows)
    ]
    return (
        environment()
        .get_template("notebook.html")
        .render(
            title=title,
            facts=facts,
            rows=[{name: _text(row[name]) for name in used} for row in rows],
            more=0 if total is None else total - len(rows),
            notices=notices,
        )
    )


def decibels(value: float | None) -> str | None:
    return None if value is None else f"{value:z.1f}"


def _text(value: object) -> str:
    return "" if value is None else str(value)
