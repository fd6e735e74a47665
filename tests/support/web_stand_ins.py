"""Servers on loopback that answer as Wikimedia Commons and Openverse are documented to, with faults on demand."""

import io
import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, urlsplit

from tests.support.tiny_models import draw_photo


class Request(NamedTuple):
    path: str
    query: dict
    headers: dict
    at: float


class Answer(NamedTuple):
    body: object = b""
    """Bytes, something for JSON, or a function that writes the whole reply to a stream."""
    status: int = 200
    headers: tuple = ()


class Site:
    """Gives `answers[path]`, after any `faults[path]`, which are used once each."""

    def __init__(self, clock=time.time):
        self.clock = clock
        self.url, self.requests, self.answers, self.faults = "", [], {}, {}

    def answer(self, request):
        return self.answers.get(request.path, Answer(status=404))

    def asked(self, prefix=""):
        return [request for request in self.requests if request.path.startswith(prefix)]

    @contextmanager
    def serving(self, address="127.0.0.1", port=0, tls=None):
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                site.requests.append(
                    request := Request(url.path, dict(parse_qsl(url.query)), self.headers, site.clock())
                )
                body, status, headers = (
                    site.faults[url.path].pop(0) if site.faults.get(url.path) else site.answer(request)
                )
                with suppress(ConnectionError):
                    body(self.wfile) if callable(body) else self.send(body, status, headers)

            def send(self, body, status, headers):
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **dict(headers)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *arguments):
                pass

        with ThreadingHTTPServer((address, port), Handler) as server:
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            self.port, self.url = server.server_port, f"http://{address}:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield self
            finally:
                server.shutdown()


def redirect(url):
    return Answer(status=302, headers={"Location": url})


def too_many_requests(seconds):
    return Answer(b"<html><h1>Too many requests</h1></html>", 429, {"Retry-After": seconds})


def jpeg(number):
    content = io.BytesIO()
    draw_photo(number).save(content, "JPEG")
    return content.getvalue()


class _Search(Site):
    def __init__(self, clock=time.time):
        super().__init__(clock)
        self.results = {}

    def stock(self, words, numbers, content=jpeg):
        """Add a result for each number, and give them, to be spoilt."""
        for number in numbers:
            self.answers[f"/photos/{number}.jpg"] = Answer(content(number))
        results = [self.result(number) for number in numbers]
        self.results.setdefault(words, []).extend(results)
        return results

    @property
    def searches(self):
        return [request.query for request in self.asked(self.API)]

    def answer(self, request):
        return self.search(request) if request.path == self.API else super().answer(request)


class CommonsStandIn(_Search):
    API = "/w/api.php"

    def result(self, number):
        metadata = {
            "LicenseShortName": "CC BY-SA 4.0",
            "LicenseUrl": "https://creativecommons.org/licenses/by-sa/4.0",
            "Artist": f'<a href="//commons.example/wiki/User:U{number}" title="User">Uploader {number}</a> &amp; co',
        }
        info = {
            "thumburl": f"{self.url}/photos/{number}.jpg",
            "url": f"{self.url}/originals/{number}.jpg",
            "descriptionurl": f"https://commons.example/wiki/File:{quote(f'Photo_{number}.jpg')}",
            "extmetadata": {name: {"value": value, "source": "commons-desc-page"} for name, value in metadata.items()},
        }
        return {"pageid": number, "ns": 6, "title": f"File:Photo {number}.jpg", "imageinfo": [info]}

    def search(self, request):
        query, agent = request.query, request.headers.get("User-Agent", "")
        if "@" not in agent and "://" not in agent:
            return Answer(b"Please set a user-agent", 403)
        wanted = {"action": "query", "format": "json", "formatversion": "2", "generator": "search", "gsrnamespace": "6"}
        if wanted.items() - query.items() or "iiurlwidth" not in query:
            return Answer(b"<html>API help</html>")
        if "gsroffset" in query and query.get("continue") != "gsroffset||":
            return self.error("badcontinue")
        results = self.results.get(query["gsrsearch"].removeprefix("filetype:bitmap "), [])
        start = int(query.get("gsroffset", 0))
        end = start + min(50, int(query.get("gsrlimit", 10)))
        reply = {"batchcomplete": True}
        if pages := [page | {"index": index} for index, page in enumerate(results[start:end], start + 1)]:
            reply["query"] = {"pages": pages[::-1]}
        if end < len(results):
            reply["continue"] = {"gsroffset": end, "continue": "gsroffset||"}
        return Answer(reply)

    @staticmethod
    def error(code, **headers):
        return Answer({"error": {"code": code, "info": "Not now."}}, 200, {"MediaWiki-API-Error": code, **headers})


class OpenverseStandIn(_Search):
    API = "/v1/images/"

    def result(self, number):
        return {
            "id": str(number),
            "title": f"Picture {number}",
            "url": f"{self.url}/photos/{number}.jpg",
            "foreign_landing_url": f"https://photos.example/{number}",
            "creator": f"Maker {number}",
            "license": "by",
            "license_version": "2.0",
            "license_url": "https://creativecommons.org/licenses/by/2.0/",
            "mature": False,
        }

    def search(self, request):
        page, size = int(request.query.get("page", 1)), int(request.query.get("page_size", 20))
        if size > 20 or page * size > 240:
            return Answer({"detail": "Anonymous requests may not go so far."}, 401)
        results = self.results.get(request.query["q"], [])[:240]
        counts = {"result_count": len(results), "page_count": -(-len(results) // size), "page_size": size, "page": page}
        return Answer(counts | {"results": results[(page - 1) * size : page * size]})
