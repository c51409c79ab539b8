"""Serve one folder's pages to this computer alone, and keep their marks in its `marks.csv`."""

import os
import socket
from pathlib import Path

from flask import Flask, Response, abort, jsonify, redirect, request, send_file
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server
from werkzeug.wrappers import Response as Redirect

from railsense.errors import RailsenseError
from railsense.history.marks import Mark
from railsense.history.marks_file import add_marks, explain, read_marks
from railsense.output import as_text
from railsense.reporting.marking import as_rows
from railsense.reporting.pages import REPORT, SITES
from railsense.reporting.revision import current_page, pages_of

HOST = "127.0.0.1"
USUAL_PORT = 8470
"""A browser keeps unsent marks by address, so a review that starts again should have the same."""
MAX_REQUEST_BYTES = 16_000_000
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class _Sent(BaseModel):
    folder: str
    marks: list[Mark]


class _Unlogged(WSGIRequestHandler):
    def log_request(self, *_: object, **__: object) -> None:
        pass


def listen(folder: Path, port: int | None) -> BaseWSGIServer:
    """Return a server that is bound to `port`; by default to the usual one, or to any if taken."""
    for wanted in (USUAL_PORT, 0) if port is None else (port,):
        try:
            bound = socket.create_server((HOST, wanted))
        except (OSError, OverflowError) as error:
            cause = error
            continue
        with bound:
            app = make_app(folder)
            return make_server(
                HOST, wanted, app, threaded=True, request_handler=_Unlogged, fd=bound.fileno()
            )
    raise RailsenseError(f"cannot listen on port {port}: {cause}. Choose another --port.")


def make_app(folder: Path) -> Flask:
    """Return the application: the pages, the folder's other files, and `/marks`."""
    folder = folder.resolve()
    name = as_text(folder)
    app = Flask(__name__, static_folder=None)
    # Another site can point a name of its own at this computer; the Host header gives that away.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    app.before_request(_refuse_other_sites)
    app.after_request(_with_headers)
    app.register_error_handler(Exception, _as_problem)

    @app.get("/")
    def first_page() -> Redirect:
        return redirect(pages_of(folder)[0])

    @app.get("/marks")
    def marks() -> Response:
        return jsonify(folder=name, marks=as_rows(read_marks([folder])))

    @app.post("/marks")
    def mark() -> Response:
        if not request.is_json:
            abort(415, "Marks are sent as JSON.")
        sent = _Sent.model_validate_json(request.get_data())
        if sent.folder != name:
            abort(409, f"This address now serves another folder, {name}.")
        return jsonify(folder=name, marks=as_rows(add_marks(folder, sent.marks)))

    @app.get("/<path:wanted>")
    def file(wanted: str) -> Response:
        path = _inside(folder, wanted)
        if wanted in (REPORT, SITES) and wanted in pages_of(folder):
            return Response(current_page(folder, wanted, served=True), mimetype="text/html")
        if not os.path.isfile(path):
            abort(404)
        response = send_file(path)
        response.headers["Content-Security-Policy"] = "sandbox"
        return response

    return app


def _inside(folder: Path, wanted: str) -> Path:
    """Return a path that is in the folder once links are followed, and is not hidden."""
    try:
        path = (folder / wanted).resolve()
        parts = path.relative_to(folder).parts
    except (ValueError, OSError, RuntimeError):
        abort(404)
    if any(part.startswith(".") for part in parts):
        abort(404)
    return path


def _refuse_other_sites() -> None:
    """A browser says where a request comes from. "none" is an address that a person typed."""
    own = request.host_url.rstrip("/")
    site = request.headers.get("Sec-Fetch-Site", "none")
    if request.headers.get("Origin", own) != own or site not in ("none", "same-origin"):
        abort(403, "Requests from other sites are refused. Type the address, or paste it.")


def _with_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response


def _as_problem(error: Exception) -> tuple[Response, int]:
    if isinstance(error, HTTPException):
        return jsonify(problem=error.description), error.code or 500
    if isinstance(error, ValidationError):
        return jsonify(problem=f"That is no mark ({explain(error)})."), 400
    if isinstance(error, RailsenseError | OSError):
        return jsonify(problem=as_text(str(error))), 409
    raise error
