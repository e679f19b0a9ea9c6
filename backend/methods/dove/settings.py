"""The settings of `dove.score`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from ...experiment import Settings
from .transport import EPSILON, GAMMA

BUILTIN = "builtin"
DEFAULT_PROMPT = "Write about {words} words on this topic: {topic}"
DEFAULT_PRIMING = "You are a writer from {culture}. Write as people there do, guided by the values they hold."

#: One name may stand for a list of one.
Names = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
Role = Literal["text", "group", "topic", "unit", "primed"]


class Score(Settings):
    humans: Path | None = Field(
        None,
        description="Reference texts: a table with text and culture, and optionally topic and speech or "
        "author. Without it, the built-in example's model-written references.",
    )
    candidates: Path | None = Field(
        None, description="Texts to score: a table with text and source, and optionally primed (a culture)."
    )
    models: Names = Field([], max_length=20, description="Chat models that write on the references' topics.")
    extractor: str = Field(
        BUILTIN, description="A chat model, as in the paper, or builtin: an approximation that needs none."
    )
    codebook: Path | None = Field(None, description="An exported codebook to use instead of learning one.")
    embedder: str = Field(
        "",
        description="A sentence embedder's hub id or folder. By default the codebook's, or MiniLM, or its "
        "multilingual form when texts are not in English.",
    )
    mask_names: bool = Field(True, description="Hide names of countries, peoples and groups before reading.")
    columns: dict[Role, str] = Field(
        {}, description='The references\' columns by role, where their names do not tell. "" is none.'
    )
    candidate_columns: dict[Role, str] = Field({}, description="The same for the candidates.")

    texts_per_model: int = Field(100, ge=5, le=10_000, description="Written by each model, and each priming.")
    prime: Names = Field([], description="Cultures with which each model is also primed; * is all of them.")
    priming: str = Field(DEFAULT_PRIMING, description="The system message that primes, with {culture}.")
    prompt: str = Field(DEFAULT_PROMPT, description="The writing task, with {topic} and optionally {words}.")
    system: str = Field("", description="A system message for every text that the models write.")
    topics: Names = Field([], description="What the models write on, instead of the references' topics.")
    words: int = Field(0, ge=0, le=2000, description="Words asked for. 0 is the references' median length.")

    learn_from: Literal["all", "references"] = Field(
        "all", description="Whose texts the codebook is learned from. The paper uses all."
    )
    clustering: Literal["kmeans", "hdbscan"] = Field(
        "kmeans", description="For the first codebook. hdbscan, after UMAP, is the paper's and is slower."
    )
    rounds: int = Field(10, ge=0, le=30, description="The most rounds of merging and splitting.")
    fewest_codes: int = Field(50, ge=2, le=300, description="Merging stops at this many codes.")
    rewrites: int = Field(
        20,
        ge=0,
        le=10_000,
        description="Texts that a chat extractor rewrites from their codes, three times a round, to measure "
        "distortion. With 0, and with builtin, centroids stand in for the rewrites.",
    )
    beta1: float = Field(0.3, ge=0, le=10, description="The loss's reward for several codes in a text.")
    beta2: float = Field(0.08, ge=0, le=10, description="The loss's charge for the entropy of code usage.")
    temperature: float | None = Field(
        None, ge=1e-4, le=10, description="How softly codes are assigned. By default the codes' spread."
    )

    by_topic: bool = Field(False, description="Average within each topic first, so that topics count alike.")
    epsilon: float = Field(EPSILON, ge=0.004, le=1, description="The transport's entropic smoothing.")
    gamma: float = Field(GAMMA, ge=0.05, le=1, description="The transport's charge for unmatched mass.")
    resamples: int = Field(1000, ge=50, le=10_000, description="Bootstrap draws behind each interval.")
    codebooks: int = Field(
        3, ge=1, le=10, description="Seeds from which to learn a codebook, for the spread."
    )
    text_map: bool = Field(True, description="Map the texts and find subgroups, with scanpy.")

    @field_validator("extractor")
    @classmethod
    def _spelled_once(cls, name: str) -> str:
        return BUILTIN if name.strip().lower() in (BUILTIN, "built-in") else name.strip()

    @field_validator("models", "prime", "topics")
    @classmethod
    def _each_once(cls, names: list[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, names))))

    @field_validator("prompt")
    @classmethod
    def _has_topic(cls, prompt: str) -> str:
        if "{topic}" not in prompt:
            raise ValueError("the prompt must hold {topic}, which each topic replaces")
        return prompt

    @field_validator("priming")
    @classmethod
    def _has_culture(cls, priming: str) -> str:
        if "{culture}" not in priming:
            raise ValueError("the priming message must hold {culture}, which each culture replaces")
        return priming
