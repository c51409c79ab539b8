"""`railsense review`: its server, and marks on their way from a browser to the folder."""

import json
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect
from report_scenes import HOSTILE, make_mark, make_scan, page_data, write_scan_folder

import railsense
from railsense.history.marks_file import add_marks, read_marks
from railsense.reporting.marking import as_rows
from railsense.reporting.server import listen, make_app

FOUND = [
    ("left", "burn", 30.0, 32.0),
    ("right", "unknown", 10.0, 14.0),
    ("right", "burn", 40.0, 41.0),
]
ROWS = "#items tbody tr"


@pytest.fixture
def folder(tmp_path):
    return write_scan_folder(tmp_path.resolve() / "scans", [make_scan(found=FOUND)])


def sent(folder, *marks):
    return {"folder": str(folder), "marks": as_rows(marks)}


def post(address, folder, mark):
    body = json.dumps(sent(folder, mark)).encode()
    urlopen(Request(f"{address}marks", body, {"Content-Type": "application/json"})).close()


def said(folder):
    return [(it.mark, it.label, it.start_s) for it in read_marks([folder]) if not it.undone_at]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example"},
    ],
)
def test_other_sites_can_neither_read_nor_mark(folder, headers):
    client = make_app(folder).test_client()
    answers = [
        client.get(it, headers=headers) for it in ("/report.html", "/marks", "/findings.csv")
    ]
    answers.append(client.post("/marks", json=sent(folder, make_mark()), headers=headers))
    assert {it.status_code for it in answers} <= {400, 403}
    assert read_marks([folder]) == []


def test_only_the_folder_is_served_and_only_marks_are_taken(folder):
    (folder.parent / "private.txt").write_text("private")
    (folder / "link.txt").symlink_to(folder.parent / "private.txt")
    client = make_app(folder).test_client()
    outside = (
        "../private.txt",
        "%2e%2e/private.txt",
        "link.txt",
        ".railsense-scan.json",
        "labels",
        "%00",
    )
    assert {client.get(f"/{it}").status_code for it in (*outside, "a" * 300)} == {404}
    with client.get("/labels/run.txt") as track:
        assert (track.status_code, track.headers["Content-Security-Policy"]) == (200, "sandbox")
    good = sent(folder, make_mark())
    answers = [
        client.post("/marks", data=json.dumps(good), content_type="text/plain"),
        client.post("/marks", json=good | {"folder": "/another"}),
        client.post("/marks", json=good | {"marks": [good["marks"][0] | {"label": "unknown"}]}),
    ]
    assert [it.status_code for it in answers] == [415, 409, 400]
    assert read_marks([folder]) == []


def test_it_listens_on_loopback_and_says_if_its_port_is_taken(folder):
    with listen(folder, 0) as server:
        assert (server.socket.family, server.socket.getsockname()[0]) == (
            socket.AF_INET,
            "127.0.0.1",
        )
        with pytest.raises(railsense.RailsenseError, match="Choose another --port"):
            listen(folder, server.port)


def test_every_mark_that_was_answered_survives_a_kill_beside_another_review(folder, serve):
    command = [sys.executable, "-m", "railsense", "review", folder, "--port", "0", "--no-browser"]
    marks = [make_mark("noted", note=f"{number}") for number in range(24)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            addresses = [process.stdout.readline().split()[-1], serve(folder)] * 12
            with ThreadPoolExecutor(6) as pool:
                list(pool.map(post, addresses, [folder] * 24, marks))
        finally:
            process.kill()
    assert read_marks([folder]) == marks


def test_two_browsers_see_each_others_marks_and_wait_out_a_damaged_file(new_page, folder, serve):
    one, other, address = new_page(), new_page(), serve(folder)
    for page, keys in ((one, "tby the pole\nc"), (other, "jlSqueal\n")):
        page.goto(address)
        page.keyboard.type(keys)
        expect(page.locator("#saved")).to_have_text("All marks are in marks.csv.")
    assert said(folder) == [
        ("noted", "", 30),
        ("confirmed", "burn", 30),
        ("relabelled", "Squeal", 10),
    ]
    expect(other.locator(f"{ROWS}.confirmed")).to_contain_text("by the pole")

    whole = (folder / "marks.csv").read_bytes()
    (folder / "marks.csv").write_bytes(whole[:-9])
    one.keyboard.type("x")
    expect(one.locator("#unsaved")).to_contain_text(
        "left as it is. Correct it, or move it away. 1 mark is only"
    )
    assert (folder / "marks.csv").read_bytes() == whole[:-9]
    (folder / "marks.csv").write_bytes(whole)
    expect(other.locator(f"{ROWS}.rejected")).to_have_count(1)
    expect(one.locator("#unsaved")).to_be_hidden()


def test_offline_marks_outlive_a_new_scan_and_are_imported_once(
    page, new_page, cli, folder, tmp_path
):
    page.goto((folder / "report.html").as_uri())
    page.keyboard.type(f"xjl{HOSTILE[0]}\njcu")
    # Next week: one more recording, and a model that cuts its findings elsewhere.
    shifted = [(rail, label, start_s + 0.5, end_s + 1) for rail, label, start_s, end_s in FOUND]
    write_scan_folder(folder, [make_scan("next.wav", found=FOUND), make_scan(found=shifted)])
    page.reload()
    marked = page.locator(f"{ROWS}:not(.unreviewed)")
    expect(marked).to_contain_text(["burnleft0.305", "=1+1was unknownright0.105"])

    with page.expect_download() as started:
        page.click("#download")
    started.value.save_as(file := tmp_path / started.value.suggested_filename)
    assert page.inner_text("#import-command") == f"railsense review {folder} --import {file.name}"
    assert [cli("review", folder, "--import", file).stdout[:12] for _ in range(2)] == [
        "New marks: 3",
        "New marks: 0",
    ]
    assert said(folder) == [("rejected", "", 30), ("relabelled", "=1+1", 10)]

    elsewhere = new_page()
    elsewhere.goto((folder / "report.html").as_uri())
    expect(elsewhere.locator(f"{ROWS}:not(.unreviewed)")).to_have_count(2)
    write_scan_folder(folder, [make_scan(found=FOUND)])  # The page is still railsense's own.
    assert len(page_data(folder, part="kept")["marks"]) == 3


def test_marks_of_another_folder_are_not_imported(cli, folder, tmp_path):
    add_marks(tmp_path, [make_mark(recording="other.wav")])
    done = cli("review", folder, "--import", tmp_path / "marks.csv")
    assert (done.returncode, "such as other.wav" in done.stderr) == (2, True)
    assert not (folder / "marks.csv").exists()


def test_importing_a_file_that_is_not_there_is_a_clear_error(folder, tmp_path):
    with pytest.raises(railsense.RailsenseError, match=r"lost\.csv: no such file"):
        railsense.import_marks(folder, tmp_path / "lost.csv")


def test_a_damaged_file_stops_a_review_but_not_a_scan(cli, folder):
    (folder / "marks.csv").write_text("mark,label\nconfirmed")
    done = cli("review", folder, "--no-browser")
    assert (done.returncode, "marks.csv: has no column" in done.stderr) == (2, True)
    with pytest.warns(railsense.RailsenseWarning, match="left as it is"):
        write_scan_folder(folder, [make_scan(found=FOUND)])
    assert "left as it is" in page_data(folder, part="kept")["problem"]
    assert (folder / "marks.csv").read_text() == "mark,label\nconfirmed"
    assert "holds no scan.json" in cli("review", folder.parent).stderr


def test_a_scan_folder_of_format_1_is_served_and_keeps_its_own_page(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "model/stored/v1/scan", tmp_path / "old")
    (folder / "report.html").write_text("as it was")
    (tmp_path / "report.html").write_bytes(make_app(folder).test_client().get("/report.html").data)
    assert len(page_data(tmp_path)["items"]["label"]) == 1
    assert (folder / "report.html").read_text() == "as it was"
