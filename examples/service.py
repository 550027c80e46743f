"""A small web service around one shared parser.

pip install fastapi uvicorn && python examples/service.py [MODEL]
curl localhost:8000/parse -H 'Content-Type: application/json' -d '{"text": "We left as it rained."}'
"""

import sys

import uvicorn
from fastapi import FastAPI, HTTPException
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

import hf_disrpt

MAX_BYTES = 200_000  # of a request, so that one caller cannot hold up the others


class Request(BaseModel):
    text: str
    max_words: int = Field(default=100, gt=0)  # of a chunk or a summary


def build(model: str | None = None) -> FastAPI:
    app, parser = FastAPI(title="hf-disrpt"), hf_disrpt.load(model)

    @app.middleware("http")
    async def limit_size(request, answer):
        """Before the body is read. Without a stated length, it could be of any size."""
        size = int(request.headers.get("content-length", 0))
        if size > MAX_BYTES or "transfer-encoding" in request.headers:
            return JSONResponse({"detail": f"State a length of at most {MAX_BYTES:,} bytes."}, 413)
        return await answer(request)

    def parsed(request: Request) -> hf_disrpt.Document:
        try:
            return parser(request.text)
        except ValueError as error:
            raise HTTPException(422, str(error)) from None

    # FastAPI runs these in threads, which may all use the parser at once.
    @app.post("/parse")
    def parse(request: Request):
        return parsed(request).to_dict()

    @app.post("/chunks")
    def chunks(request: Request):
        return parsed(request).chunks(request.max_words)

    @app.post("/summary")
    def summary(request: Request):
        return {"text": str(parsed(request).summary(request.max_words))}

    return app


if __name__ == "__main__":
    uvicorn.run(build(*sys.argv[1:2]), host="127.0.0.1")  # only this machine can reach it
