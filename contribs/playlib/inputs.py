"""Reads traces in the Standard Workload Format, and the table of GPU speeds."""

import csv
import gzip
import math
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from . import Failure
from .jobs import Job

SWF_FIELDS = 18
GPU_TYPES = ("k80", "p100", "v100")


def rows(path: Path, comment: str) -> Iterator[tuple[str, str]]:
    """Yields "FILE:LINE" and the text of each line that is neither blank nor a comment."""
    try:
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise Failure(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    for index, line in enumerate(data.splitlines(), 1):
        text = line.decode("utf-8-sig", "replace").strip()
        if text.strip(", ") and not text.startswith(comment):
            yield f"{path}:{index}", text


def number(place: str, name: str, text: str) -> float:
    try:
        if math.isfinite(float(text)):
            return float(text)
    except ValueError:
        pass
    raise Failure(f"{place}: {name} is {text[:40]!r}, not a number")


def swf_job(place: str, line: str) -> Job:
    words = line.split()
    if len(words) != SWF_FIELDS:
        raise Failure(f"{place}: {len(words)} fields, where SWF has {SWF_FIELDS}")
    _, submit, _, run, held, _, _, asked, limit, _, _, user, _, program, *_ = (
        number(place, f"field {index}", word) for index, word in enumerate(words, 1))
    if submit < 0:
        raise Failure(f"{place}: the submit time is negative")
    # The name keeps apart the kinds of users who share a login.
    kind = f"u{user:.0f}" + (f"p{program:.0f}" if program >= 0 else "") + "-job"
    return Job(submit, max(int(user), 0), kind, run, max(limit, run + 60),
               cpus=int(held if held > 0 else asked))


def read_swf(path: Path, wanted: int, most_cpus: int) -> tuple[list[Job], Counter[str]]:
    """The first jobs that can be played, and how many were left out, by reason."""
    jobs: list[Job] = []
    left_out: Counter[str] = Counter()
    for place, line in rows(path, ";"):
        job = swf_job(place, line)
        if job.work <= 0 or job.cpus <= 0:
            left_out["with no run time or no processors"] += 1
        elif job.cpus > most_cpus:
            left_out[f"with more than {most_cpus} processors"] += 1
        else:
            jobs.append(job)
        if len(jobs) == wanted:
            break
    if not jobs:
        raise Failure(f"{path}: no job that this centre can run")
    return sorted(jobs, key=lambda job: job.arrival), left_out


def read_gpu_speeds(path: Path) -> list[dict[str, float]]:
    """The speeds, by type, of each one-GPU kind that runs on every type."""
    header = ["kind", "gpus", *GPU_TYPES]
    kinds = []
    for index, (place, line) in enumerate(rows(path, "#")):
        cells = next(csv.reader([line]))
        if index == 0:
            if [cell.strip().lower() for cell in cells] != header:
                raise Failure(f"{place}: the header is not {','.join(header)}")
            continue
        if len(cells) != len(header):
            raise Failure(f"{place}: {len(cells)} cells, where the header has {len(header)}")
        gpus, *speeds = (number(place, name, cell) for name, cell in zip(header[1:], cells[1:]))
        if gpus == 1 and min(speeds) > 0:
            kinds.append(dict(zip(GPU_TYPES, speeds)))
    if not kinds:
        raise Failure(f"{path}: no kind that runs on one GPU of every type")
    return kinds
