"""An imaginary prior as a JSON file, to carry it to another base."""

import io
from dataclasses import asdict, replace
from datetime import UTC
from pathlib import Path
from typing import Annotated, Literal
from uuid import UUID

import numpy as np
from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from neil.graph.images.decoding import open_picture
from neil.learner.imagination.inverter import SIDE
from neil.ontology import Concept, InvalidInputError, Term
from neil.ontology.concepts import tidy_name
from neil.ontology.studies import Imagined, Observer, Origin
from neil.studies.pictures import as_png

MAX_FILE_BYTES = 2_000_000

_Name = Annotated[str, AfterValidator(tidy_name)]
_Count = Annotated[int, Field(ge=1, lt=2**30)]


class _Origin(BaseModel):
    study: _Name
    study_key: UUID
    observer: Observer
    model: _Name | None
    cohort: _Name | None
    participants: _Count
    yes: _Count
    no: _Count
    made_at: AwareDatetime


class _File(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format: Literal["neil imaginary prior 1"]
    concept: _Name
    summary: str
    """For whoever opens the file. It is not read back."""
    space: _Name
    version: _Name
    angle: float
    origin: _Origin
    vector: list[Annotated[float, Field(gt=-1e30, lt=1e30)]]
    template: bytes | None


def write_prior(concept: Concept, prior: Imagined) -> str:
    return _File(
        format="neil imaginary prior 1",
        concept=concept.name,
        summary=prior.origin.summary,
        space=prior.space,
        version=prior.version,
        angle=prior.angle,
        origin=_Origin(**asdict(prior.origin)),
        vector=np.frombuffer(prior.vector, "<f4").tolist(),
        template=prior.template,
    ).model_dump_json(indent=2)


def read_prior(path: Path, content: bytes | None = None) -> tuple[Term, Imagined]:
    """With `content`, the path only names the file in messages."""
    try:
        if content is None:
            with path.open("rb") as stream:
                content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InvalidInputError(f"It is larger than {MAX_FILE_BYTES // 10**6} MB.")
        return _prior(_File.model_validate_json(content.decode("utf-8-sig")))
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise InvalidInputError(f"{path} is not an exported prior. At {place}: {first['msg']}.") from None
    except (InvalidInputError, UnicodeDecodeError, OverflowError) as error:
        raise InvalidInputError(f"{path} is not an exported prior. {error}") from None


def _prior(file: _File) -> tuple[Term, Imagined]:
    made_at = file.origin.made_at.astimezone(UTC).isoformat(timespec="seconds")
    return Term(file.concept), Imagined(
        space=file.space,
        version=file.version,
        vector=np.array(file.vector, "<f4").tobytes(),
        angle=file.angle,
        origin=replace(Origin(**dict(file.origin)), study_key=str(file.origin.study_key), made_at=made_at),
        # The server will send it to browsers, so it is made again from its pixels.
        template=file.template and as_png(open_picture(io.BytesIO(file.template), at_least=2 * SIDE).image),
    )
