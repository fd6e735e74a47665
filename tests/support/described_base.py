"""Builds a base of any format from its description in formats/, using none of the code that has to open it.

A value in braces is made: the `bytes` or `sha256` of a text, numbers of a type such as `f4`, or an `npz` of those.
"""

import hashlib
import io
import sqlite3
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import numpy as np
import yaml


def build_described_base(folder, version):
    """Returns what it wrote, as (table, columns, rows)."""
    (folder / "vectors").mkdir(parents=True)
    written = []
    with closing(sqlite3.connect(folder / "graph.sqlite", isolation_level=None)) as db:
        db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA user_version = {version}")
        for step in range(1, version + 1):
            for script in scripts(step):
                db.executescript(script)
            description = yaml.safe_load((Path(__file__).parents[1] / "formats" / f"{step}.yaml").read_bytes())
            for name, shard in description["shards"].items():
                (folder / "vectors" / name).write_bytes(_shard(**shard))
            for table, (columns, *rows) in description["tables"].items():
                rows = [tuple(map(_value, row)) for row in rows]
                db.executemany(
                    f"INSERT INTO {table} ({','.join(columns)}) VALUES ({','.join('?' * len(columns))})", rows
                )
                written.append((table, columns, rows))
    return written


def scripts(version):
    folder = files("neil.graph") / "formats" / str(version)
    return [script.read_text("utf-8") for script in sorted(folder.iterdir(), key=lambda script: script.name)]


def _value(described):
    match described:
        case {"bytes": text}:
            return text.encode()
        case {"sha256": text}:
            return hashlib.sha256(text.encode()).hexdigest()
        case {"npz": arrays}:
            content = io.BytesIO()
            np.savez(content, **{name: _array(array) for name, array in arrays.items()})
            return content.getvalue()
        case dict():
            return _array(described).tobytes()
    return described


def _array(described):
    [(kind, numbers)] = described.items()
    return np.array(numbers, f"<{kind}")


def _shard(records, region, semantic, left_out=None):
    """Box n of record r starts n / 256 from the left and top, and the record's scene vector starts with r."""
    header, content, steps = b"", b"", np.arange(128)
    if left_out:
        magic = b"\xff\xff\xff\xff\x00\x00\x00\x00NEIL shard 2".ljust(128, b"\0")
        header = magic + np.packbits(np.isin(np.arange(1024), left_out)).tobytes()
    for record in range(records):
        boxes = (256 * steps[:, None] + [0, 0, 30000, 30000]).astype("<u2")
        shift, scale = np.full(128, -0.7, "<f4"), np.full(128, 10, "<f4")
        scene = np.array([record, *[1] * (semantic - 1)], "<f2")
        views = [
            ((steps[:, None] * (7 + np.arange(size)) + record) % 255 - 127).astype("i1") for size in (region, semantic)
        ]
        content += b"".join(field.tobytes() for field in (boxes, shift, scale, scene, *views))
    return header + content
