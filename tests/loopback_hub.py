"""A stand-in for the Hub on loopback: enough to create, upload, list and download."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_inventedForThisTest"

_API = re.compile(r"/api/(model|dataset|space)s/([^/]+/[^/]+)(?:/([\w-]+)(?:/[^/]+(?:/(.+))?)?)?")
_FILE = re.compile(r"/(?:(dataset|space)s/)?([^/]+/[^/]+)/resolve/[^/]+/(.+)")


class Hub(ThreadingHTTPServer):
    """`repos` maps (type, id) to files. A commit to an id in `refused` fails."""

    request_queue_size = 64  # files are uploaded all at once

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repos, self.blobs, self.refused, self.requests = {}, {}, set(), []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def environment(self, home):
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_TOKEN": TOKEN,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "no_proxy": "127.0.0.1",
        }


def _digest(data):
    return hashlib.sha1(data).hexdigest()


def _commit(files):
    return _digest(repr(sorted((name, _digest(data)) for name, data in files.items())).encode())


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        path = unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub = self.server
        hub.requests.append(path)
        if path == "/api/repos/create":
            asked = json.loads(body)
            kind, name = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
            hub.repos.setdefault((kind, name), {})
            return self.send({"url": f"{hub.url}/{'' if kind == 'model' else kind + 's/'}{name}"})
        if path == "/api/validate-yaml":
            return self.send({})
        if path.endswith("/info/lfs/objects/batch"):
            objects = json.loads(body)["objects"]
            for item in objects:
                item["actions"] = {"upload": {"href": f"{hub.url}/blobs/{item['oid']}"}}
            return self.send({"objects": objects})
        if path.startswith("/blobs/"):
            hub.blobs[path.removeprefix("/blobs/")] = body
            return self.send({})
        match = _API.fullmatch(path) or _FILE.fullmatch(path)
        files = match and hub.repos.get((match[1] or "model", match[2]))
        if files is None:
            return self.send({}, 404, {"X-Error-Code": "RepoNotFound"})
        if match.re is _API:
            return self.api(files, match[2], match[3], match[4], body)
        headers = {"X-Repo-Commit": _commit(files)}
        if match[3] not in files:
            return self.send({}, 404, {**headers, "X-Error-Code": "EntryNotFound"})
        return self.send(files[match[3]], 200, {**headers, "ETag": _digest(files[match[3]])})

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def api(self, files, name, action, folder, body):
        if action == "preupload":
            asked = json.loads(body)["files"]
            for file in asked:
                large = file["path"].endswith((".safetensors", ".parquet"))
                file.update(uploadMode="lfs" if large else "regular", shouldIgnore=False)
            return self.send({"files": asked})
        if action == "commit":
            if name in self.server.refused:
                return self.send({"error": f"Refused {self.headers['Authorization']}"}, 403)
            for line in map(json.loads, body.splitlines()):
                value = line["value"]
                if line["key"] == "file":
                    files[value["path"]] = base64.b64decode(value["content"])
                elif line["key"] == "lfsFile":
                    files[value["path"]] = self.server.blobs[value["oid"]]
                elif line["key"] == "deletedFile":
                    del files[value["path"]]
            url = f"{self.server.url}/{name}/commit/{_commit(files)}"
            return self.send({"commitUrl": url, "commitOid": _commit(files)})
        if action in ("tree", "paths-info"):
            paths = [path for path in files if not folder or path.startswith(f"{folder}/")]
            if folder and not paths:
                return self.send({}, 404, {"X-Error-Code": "EntryNotFound"})
            return self.send(
                [
                    {"type": "file", "path": p, "size": len(files[p]), "oid": _digest(files[p])}
                    for p in paths
                ]
            )
        siblings = [{"rfilename": path} for path in files]
        return self.send(
            {"id": name, "sha": _commit(files), "siblings": siblings, "private": False}
        )

    def send(self, content, status=200, headers=()):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def log_message(self, *_):
        pass
