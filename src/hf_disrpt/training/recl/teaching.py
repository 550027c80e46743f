"""The teacher's rationales for the hard rows."""

import json
import warnings
from collections import Counter
from collections.abc import Iterable
from math import inf
from pathlib import Path

from ...formats.json_records import whole_records
from ...formats.lines import FormatError, open_text
from ...storage.files import PathLike, Record, write_text
from ...storage.progress import progress
from ..journal import RATIONALE_FIELDS, Key, appending
from .chat import Reply, reply_in
from .recipe import Row, Run
from .results import RATIONALES_FILE, hard_rows, stored_rationales
from .teacher_prompt import judge, teacher_turns


def write_rationales(run: Run) -> Counter[str]:
    """Ask for each hard row that has no reply yet, or a failed one. Returns counts by status."""
    run.refuse_processes("The teacher")
    teacher, waiting = run.teacher, _waiting(run)
    if waiting:
        questions = ((row.key, teacher_turns(row.pair, row.label)) for row in waiting.values())
        _store(run, waiting, progress(teacher.ask(questions), "rationales", total=len(waiting)))
    return count_rationales(run)


def write_batch(run: Run, path: PathLike) -> int:
    """Write the same requests for `vllm run-batch`. Returns how many there are."""
    teacher = run.teacher
    requests = [
        {
            "custom_id": _custom_id(row.key),
            "method": "POST",
            "url": "/v1/chat/completions",
            "body": teacher.request(teacher_turns(row.pair, row.label)),
        }
        for row in _waiting(run).values()
    ]
    write_text((json.dumps(request) + "\n" for request in requests), path)
    return len(requests)


def read_batch(run: Run, path: PathLike) -> Counter[str]:
    """Store what `vllm run-batch` wrote. Rows that already have a reply keep it."""
    keys, replies = {_custom_id(row.key): row.key for row in hard_rows(run)}, {}
    with open_text(Path(path), "utf-8") as file:
        records = list(whole_records(file, path))
    for number, record in records:
        if (key := keys.get(name := str(record.get("custom_id")))) is None:
            raise FormatError(path, number, f"{name!r} is not a hard row of this run.")
        match record:
            case {"response": {"status_code": 200, "body": body}} if not record.get("error"):
                replies[key] = reply_in(body)
            case {"response": _} | {"error": _}:
                replies[key] = Reply(str(record.get("error") or "No reply."), "failed")
            case _:
                raise FormatError(path, number, "this is not a result. Is it the file of requests?")
    waiting = _waiting(run)
    _store(run, waiting, ((key, reply) for key, reply in replies.items() if key in waiting))
    return count_rationales(run)


def _custom_id(key: Key) -> str:
    return "/".join(map(str, key))


def _waiting(run: Run) -> dict[Key, Row]:
    """Rows never asked come first, so that ones which always fail cannot block them."""
    stored, teacher = stored_rationales(run), run.teacher
    if others := {record["model"] for record in stored.values()} - {teacher.model}:
        warnings.warn(
            f"{run.folder / RATIONALES_FILE} has replies of {others.pop()}, which are kept. "
            f"Move it away to ask {teacher.model} about every row.",
            stacklevel=3,
        )

    def is_open(record: Record) -> bool:
        has_more_room = teacher.max_new_tokens > record.get("max_new_tokens", inf)
        return record["status"] == "failed" or (record["status"] == "cut_off" and has_more_room)

    rows = sorted(hard_rows(run), key=lambda row: row.key in stored)
    return {row.key: row for row in rows if row.key not in stored or is_open(stored[row.key])}


def _store(run: Run, rows: dict[Key, Row], replies: Iterable[tuple[Key, Reply]]) -> None:
    teacher = run.teacher
    with appending(run.folder / RATIONALES_FILE) as add:
        for key, reply in replies:
            (status, rationale), (_, pair, label) = judge(reply), rows[key]
            values = pair.unit1, pair.unit2, pair.direction, label, rationale, status, teacher.model
            record: Record = dict(zip(RATIONALE_FIELDS, values, strict=True))
            record["max_new_tokens"] = teacher.max_new_tokens
            add(key, record | ({"error": reply.text} if reply.end == "failed" else {}))


def count_rationales(run: Run) -> Counter[str]:
    stored = stored_rationales(run)
    return Counter(
        stored[row.key]["status"] if row.key in stored else "not_asked" for row in hard_rows(run)
    )
