"""Asking a chat model: on an OpenAI-compatible server such as vLLM's, or here with transformers."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForCausalLM

from ...models.backbones import load_tokenizer
from ...storage.files import Record
from ..journal import Key

Turns = list[dict[str, str]]
Questions = Iterable[tuple[Key, Turns]]

# After this many failures in a row, the server is taken to be down or wrongly named.
_MAX_FAILURES = 10


class Reply(NamedTuple):
    """`end` is "stop", "length" or another finish reason; or "failed", with the cause as text."""

    text: str
    end: str


@dataclass
class ChatModel:
    """A model that answers greedily.

    Args:
        model: Its Hub id or folder, or its name on the server.
        url: The server, such as http://127.0.0.1:8000/v1. Without it the model runs here. A key is
            taken from `VLLM_API_KEY`.
        max_new_tokens: A longer reply is cut off.
        repetition_penalty: 1 turns it off. A server gets it only if it is named, since some
            refuse it, and otherwise uses its own default.
        concurrency: The most requests at a time, or the size of a local batch.
        timeout: Seconds to wait for a reply.
        retries: How often to repeat a request that timed out or met a server error.
        model_kwargs: For a local model's `from_pretrained`. It takes the GPUs, if there are any,
            unless `device_map` says otherwise.
        chat_template_kwargs: For its chat template, such as Qwen3's `enable_thinking`.
    """

    model: str
    url: str | None = None
    max_new_tokens: int = 350
    repetition_penalty: float | None = None
    concurrency: int = 8
    timeout: float = 300.0
    retries: int = 3
    model_kwargs: Record = field(default_factory=dict)
    chat_template_kwargs: Record | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.chat_template_kwargs or {}, dict):
            raise ValueError("chat_template_kwargs takes keys and values, as in `{key: value}`.")
        if min(self.max_new_tokens, self.concurrency) < 1 or self.timeout <= 0 or self.retries < 0:
            raise ValueError("max_new_tokens, concurrency and timeout exceed 0; retries may be 0.")

    def request(self, turns: Turns) -> Record:
        """The body of a chat completion request."""
        body = {"model": self.model, "messages": turns, "max_tokens": self.max_new_tokens}
        named = {key: getattr(self, key) for key in ("repetition_penalty", "chat_template_kwargs")}
        return body | {"temperature": 0.0} | {k: v for k, v in named.items() if v is not None}

    def ask(self, questions: Questions) -> Iterator[tuple[Key, Reply]]:
        """Replies as they come, in any order."""
        return self._ask_server(questions) if self.url else self._ask_locally(questions)

    def _ask_server(self, questions: Questions) -> Iterator[tuple[Key, Reply]]:
        import openai

        # Named outright, so that a key meant for OpenAI never goes to another server.
        key = os.environ.get("VLLM_API_KEY") or "no-api-key"
        client = openai.OpenAI(
            api_key=key, base_url=self.url, timeout=self.timeout, max_retries=self.retries
        )

        def send(turns: Turns) -> Reply:
            try:
                body = client.post("/chat/completions", body=self.request(turns), cast_to=object)
            except (openai.APIError, ValueError) as error:
                return Reply(" ".join(str(error).replace(key, "[key]").split())[:300], "failed")
            return reply_in(body)

        waiting, failures, cause = iter(questions), 0, ""
        running: dict[Future[Reply], Key] = {}
        with client, ThreadPoolExecutor(self.concurrency) as pool:
            while True:
                if failures < _MAX_FAILURES:
                    room = islice(waiting, self.concurrency - len(running))
                    running |= {pool.submit(send, turns): row for row, turns in room}
                if not running:
                    break
                for done in wait(running, return_when=FIRST_COMPLETED).done:
                    reply = done.result()
                    failures, cause = failures + 1 if reply.end == "failed" else 0, reply.text
                    yield running.pop(done), reply
        if failures >= _MAX_FAILURES:
            raise OSError(f"{failures} requests in a row failed at {self.url}: {cause}")

    def _ask_locally(self, questions: Questions) -> Iterator[tuple[Key, Reply]]:
        tokenizer = load_tokenizer(self.model)
        tokenizer.padding_side = "left"
        if not tokenizer.chat_template:
            raise ValueError(f"{self.model} has no chat template, so it cannot be the teacher.")
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        options: Record = {"device_map": "auto"} if torch.accelerator.is_available() else {}
        model: Any = AutoModelForCausalLM.from_pretrained(self.model, **options | self.model_kwargs)
        named = model.generation_config.eos_token_id
        ends = {tokenizer.eos_token_id, *(named if isinstance(named, list) else [named])} - {None}
        waiting = iter(questions)
        while batch := list(islice(waiting, self.concurrency)):
            inputs: Any = tokenizer.apply_chat_template(
                [turns for _, turns in batch],
                add_generation_prompt=True,
                padding=True,
                return_tensors="pt",
                **self.chat_template_kwargs or {},
            )
            written = model.generate(
                **inputs.to(model.device),
                do_sample=False,
                max_new_tokens=self.max_new_tokens,
                repetition_penalty=self.repetition_penalty or 1.0,
                eos_token_id=sorted(ends),
                pad_token_id=tokenizer.pad_token_id,
            )[:, inputs["input_ids"].shape[1] :]
            for (key, _), ids in zip(batch, written.tolist(), strict=True):
                text = str(tokenizer.decode(ids, skip_special_tokens=True))
                yield key, Reply(text, "stop" if ends & set(ids) else "length")


def reply_in(body: object) -> Reply:
    """From the body of a chat completion."""
    match body:
        case {"choices": [{"message": dict(message), "finish_reason": str(end)}, *_]}:
            text = message.get("content")
            return Reply(text if isinstance(text, str) else "", end)
    return Reply("The reply is not a chat completion.", "failed")
