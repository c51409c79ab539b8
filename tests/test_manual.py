"""The manual's commands and code run as written, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import polars as pl
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def test_the_tutorial_ends_in_a_work_list(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in code("tutorial.md", "sh").replace("\\\n", "").splitlines():
        done = cli(*shlex.split(line)[1:])
        assert (done.returncode, done.stderr) == (0, ""), line
    assert {"impact", "rough"} <= set(pl.read_csv("scans/findings.csv")["kind"])
    assert "growing" in pl.read_csv("line/sites.csv")["trend"]
    assert "corrugation" in pl.read_csv("named/findings.csv")["label"]


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(code("python.md", "python"), names)
    assert names["scan"].findings


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in titles]
