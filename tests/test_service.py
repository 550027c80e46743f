"""The example of a web service."""

import json
import runpy
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest
import uvicorn
from samples import ROOT


@pytest.fixture
def post(model_folder):
    app = runpy.run_path(ROOT / "examples/service.py")["build"](str(model_folder))
    server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()

        def post(path, size=None, **fields):
            connection, body = HTTPConnection(*listener.getsockname()), json.dumps(fields)
            headers = {"Content-Type": "application/json", "Content-Length": size or len(body)}
            connection.request("POST", path, body, headers)
            response = connection.getresponse()
            return response.status, json.load(response)

        yield post
        server.should_exit = True
        thread.join()


def test_callers_at_once_get_what_they_would_get_alone(post):
    texts = [f"we left because it rained {'so we sang ' * number}." for number in range(8)]
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda text: post("/parse", text=text), texts))
    assert answers == [post("/parse", text=text) for text in texts]
    assert [(status, record["text"]) for status, record in answers] == [(200, t) for t in texts]
    assert post("/summary", text="we") == (200, {"text": "we"})
    assert post("/chunks", text="# A\n\nwe")[1][0]["headings"] == ["A"]


def test_a_bad_request_is_refused(post):
    assert post("/parse", size=200_001, text="we")[0] == 413
    assert post("/chunks", text="we", max_words=0)[0] == 422
