"""The bodies of the service's requests and answers, from which its OpenAPI schema is made."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from nre.records import Evidence


class PredictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    texts: list[str] = Field(fail_fast=True)


class ExplainRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str
    label: str | None = Field(None, description="Explain this label, whether or not the text gets it.")


class Record(BaseModel):
    """A record of `nre predict`. Offsets count code points, where Java and JavaScript count UTF-16 units."""

    text: str
    labels: list[str]
    evidence: list[Evidence]
    model_id: str | None = Field(None, description="Absent for a rule file.")


class Predictions(BaseModel):
    model: str
    predictions: list[Record]


class Explanation(BaseModel):
    model: str
    explanation: str


class Health(BaseModel):
    status: str
    model: str


class Description(BaseModel):
    """`origin`, `summary` and `drift` are null for a rule file."""

    model: str
    labels: list[str]
    rules: int
    single_label: bool
    origin: dict[str, Any] | None = None
    summary: dict[str, Any] | None = None
    drift: dict[str, Any] | None = None
    refused: str | None = Field(description="Why the files now at the model's path are not in use.")
    limits: dict[str, int]


class Error(BaseModel):
    error: str
