"""An OpenML server on loopback, which fails on request."""

import gzip
import hashlib
import io
import threading
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DESCRIPTION = """<oml:data_set_description xmlns:oml="http://openml.org/openml">
<oml:id>{id}</oml:id><oml:name>served</oml:name><oml:version>1</oml:version>{fields}
</oml:data_set_description>"""
ERROR = """<oml:error xmlns:oml="http://openml.org/openml">
<oml:code>{}</oml:code><oml:message>{}</oml:message></oml:error>"""
ANSWERS = {
    "unknown": (412, ERROR.format(111, "Unknown dataset").encode()),
    "busy": (412, ERROR.format(107, "Database connection error").encode()),
    "broken": (503, b"<html><p>Try later"),
    "portal": (200, b"<html><p>Log in</p></html>"),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        faults, body = self.server.faults[self.path], self.server.files.get(self.path)
        fault = "unknown" if body is None else faults.pop(0) if faults else None
        if fault == "silence":
            self.server.closing.wait()
        if fault in ("silence", "hang up"):
            return
        status, body = ANSWERS.get(fault, (200, body))
        self.send_response(status)
        if fault == "gzip":
            body = gzip.compress(body)
            self.send_header("Content-Encoding", "gzip")
        # With no length, nothing in the protocol shows that the answer was cut short.
        if fault != "truncate":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:-12] if fault in ("stall", "drop", "truncate") else body)
        if fault == "stall":
            self.server.closing.wait()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.closing = {}, [], threading.Event()
        # For each path, what its next requests meet.
        self.faults = defaultdict(list)

    def publish(self, openml_id, arff=b"", frame=None, **fields):
        """Serve a dataset at /data/ID, /ID.arff and, if there is a frame, /ID.pq."""
        fields = {"format": "ARFF", "url": f"{self.root}/{openml_id}.arff", **fields}
        fields["md5_checksum"] = hashlib.md5(arff).hexdigest()
        if arff:
            self.files[f"/{openml_id}.arff"] = arff
        if frame is not None:
            frame.to_parquet(content := io.BytesIO())
            self.files[f"/{openml_id}.pq"] = content.getvalue()
            fields["parquet_url"] = f"{self.root}/{openml_id}.pq"
        elements = "".join(f"<oml:{name}>{value}</oml:{name}>" for name, value in fields.items())
        self.files[f"/data/{openml_id}"] = DESCRIPTION.format(id=openml_id, fields=elements).encode()


@contextmanager
def serving(home, monkeypatch):
    """Allow downloads, from this server alone."""
    with Server() as server:
        # Other processes read their server from this file: under XDG_CONFIG_HOME on Linux, else at home.
        for folder in ("openml", ".openml"):
            (home / folder).mkdir()
            (home / folder / "config").write_text(f"server = {server.root}\n")
        # As the proxy, it also gets any request that was meant for another host.
        proxies = {"http_proxy": server.root, "https_proxy": server.root, "no_proxy": "127.0.0.1"}
        for name, value in {"XDG_CONFIG_HOME": home, "HOME": home, **proxies}.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr("openml.config.server", server.root)
        monkeypatch.setattr("ilsbench.datasets.openml_download.FIRST_WAIT_SECONDS", 0.01)
        monkeypatch.delenv("ILS_OFFLINE")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
