"""A folder that an export shares with its user: only what NEIL wrote there is ever replaced or removed."""

import hashlib
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path

from neil.graph.files import replacing
from neil.ontology import InvalidInputError

Manifest = dict[str, list[str]]
"""For each file that an export wrote, the digests of what it may hold."""


def write_folder(folder: Path, format: str, files: Iterable[tuple[str, bytes]]) -> None:
    """Make these (relative path, content) pairs the folder's export of a format, in place of the last one.

    Nothing changes until every file is ready, and nothing at all if somebody else's file is in the way.
    """
    if folder.exists() and not folder.is_dir():
        raise InvalidInputError(f"{folder} is a file, and a {format} export is a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    manifest_path = folder / f".neil-{format}.json"
    before = _read_manifest(manifest_path)
    after: Manifest = {}

    with tempfile.TemporaryDirectory(prefix=".neil-", dir=folder) as staging:
        staged: dict[str, Path] = {}
        for name, content in files:
            present, digest = _digest(folder / name), hashlib.sha256(content).hexdigest()
            if present != digest:
                _refuse_unless_ours(folder, name, present, before)
                staged[name] = Path(staging, str(len(staged)))
                staged[name].write_bytes(content)
            if present != digest or name in before:  # a user's file does not become ours by being equal
                after[name] = [digest]
        stale = before.keys() - after.keys()
        for name in stale:
            _refuse_unless_ours(folder, name, _digest(folder / name), before)

        # Should the process die below, the next export has to know both the old and the new files as its own.
        _write_manifest(manifest_path, {name: before.get(name, []) + after.get(name, []) for name in before | after})
        for name, source in staged.items():
            (folder / name).parent.mkdir(exist_ok=True)
            source.replace(folder / name)
        for name in stale:
            (folder / name).unlink(missing_ok=True)
        _write_manifest(manifest_path, after)


def _digest(path: Path) -> str | None:
    if not path.exists():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _refuse_unless_ours(folder: Path, name: str, digest: str | None, manifest: Manifest) -> None:
    if digest is not None and digest not in manifest.get(name, ()):
        why = "has been edited since the last export" if name in manifest else "was not written by this export"
        raise InvalidInputError(f"{folder / name} {why}, and would be lost. Move it, or export to another folder.")


def _read_manifest(path: Path) -> Manifest:
    if not path.exists():
        return {}
    try:
        manifest = {name: list(digests) for name, digests in json.loads(path.read_bytes()).items()}
    except (ValueError, AttributeError, TypeError) as error:
        raise InvalidInputError(f"{path} is damaged. Export to another folder.") from error
    if any(Path(name).anchor or ".." in Path(name).parts for name in manifest):
        raise InvalidInputError(f"{path} lists files outside its folder. Export to another folder.")
    return manifest


def _write_manifest(path: Path, manifest: Manifest) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(manifest, indent=0), encoding="utf-8")
