"""What the routes take and give. Counts are running totals since the server started."""

from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

Language: TypeAlias = Literal["python", "drl", "etalis", "sparql", "rules"]


class Finding(BaseModel):
    """Lines and columns count from 1; 0 means that it is not known."""

    severity: Literal["error", "warning", "note"]
    message: str
    file: str = ""
    line: int = 0
    column: int = 0
    end_column: int = 0
    rule: str | None = None


class Problem(BaseModel):
    """The body of every reply that is not a 2xx."""

    detail: str
    findings: list[Finding] | None = Field(None, description="What is wrong with rules.")
    oldest: int | None = Field(None, description="With 410: the earliest cursor that works.")


class Reject(BaseModel):
    reason: str
    message: str
    source: str
    position: int = Field(description="Its line in the body, or its number in an array.")
    record: Any


class Receipt(BaseModel):
    accepted: int
    rejected: int
    rejects: list[Reject] = Field(description="The first 100. GET /rejects has them all.")
    skipped: dict[str, int] = Field(description="Of those accepted: what no rule reads, by type.")
    skipped_lines: int = Field(description="Lines of text that were no record.")


class Access(BaseModel):
    tokens: bool = Field(description="Whether the server asks for tokens.")
    name: str | None = Field(description="That of this request's token, if it is valid.")
    roles: list[Literal["send", "read", "admin"]]
    version: str = Field(description="Of fyke.")


class Health(BaseModel):
    status: Literal["ok", "stalled", "failed", "stopping"]
    detail: str | None = Field(None, description="Why; only for those who may read.")


class RuleFile(BaseModel):
    rule_set: str
    name: str
    language: Language
    text: str
    editable: bool
    reason: str | None = Field(description="Why it is not editable.")
    edited: bool = Field(description="Whether the text came over HTTP, and not from the disk.")


class Rules(BaseModel):
    version: str = Field(description="Changes whenever any text does. It is the ETag too.")
    lasting: bool = Field(description="Whether a change survives a restart, as with --state.")
    files: list[RuleFile]


class Edit(BaseModel):
    name: str = Field(description="That of a file to replace, or a new one such as extra.drl.")
    text: str | None = Field(description="Null takes the file out of the rule set.")
    rule_set: str | None = None


class Draft(BaseModel):
    """Changes to the files of one rule set. Those that it does not name stay as they are."""

    files: list[Edit]
    rule_set: str | None = Field(None, description="Needed only if the files do not show it.")
    version: str | None = Field(None, description="PUT gives 412 unless this is still running.")


class Applied(BaseModel):
    """The lists have the names of rules. Those that are kept keep their state."""

    version: str
    lasting: bool
    rule_set: str
    kept: list[str]
    added: list[str]
    changed: list[str]
    removed: list[str]
    findings: list[Finding]


class Checked(BaseModel):
    ok: bool = Field(description="Whether there is no error.")
    findings: list[Finding]


class Preview(BaseModel):
    """What `fyke diff --format json` gives, and what it was made on."""

    model_config = ConfigDict(extra="allow")
    rule_set: str
    basis: Literal["store", "history"]


class Explanation(BaseModel):
    """What `fyke why --format json` gives."""

    model_config = ConfigDict(extra="allow")


class FieldView(BaseModel):
    name: str
    type: str
    optional: bool


class TypeView(BaseModel):
    name: str
    kind: Literal["event", "fact"]
    derived: bool = Field(description="Whether rules make it.")
    read: bool = Field(description="Whether rules read it.")
    open: bool = Field(description="Whether it may have any fields.")
    time: str | None = Field(description="Null: the time is in @time, or @start and @end.")
    end: str | None
    unit: str | None = Field(description="Of a time that is given as a number.")
    key: list[str]
    id: str | None
    fields: list[FieldView]
    added: int = Field(description="Results of this type.")
    withdrawn: int
    skipped: int = Field(description="Records that came, and that no rule reads.")


class RuleView(BaseModel):
    name: str
    file: str
    line: int
    kind: str
    runtime: str
    reads: list[str]
    emits: list[str]
    firings: int | None
    state: int | None = Field(
        description="The facts or rows that it holds. What rules share counts for each."
    )


class Part(BaseModel):
    """The fields from `clock` on are only a rule set's."""

    name: str = Field(description="Unique in the network.")
    kind: Literal["producer", "channel", "rule_set", "consumer"]
    properties: dict[str, Any]
    takes_http: bool = Field(False, description="Whether POST /events?producer=NAME feeds it.")
    received: int | None = Field(None, description="Null where it is not counted.")
    sent: int | None = None
    rejected: dict[str, int] | None = Field(
        None, description="By reason: a producer's records, or a rule set's errors."
    )
    clock: str | None = None
    held: int | None = Field(None, description="Records that wait for --max-delay.")
    pending: int | None = Field(None, description="Matches that wait only for the clock.")
    state: int | None = None
    runtime: str | None = None
    skipped: dict[str, int] = Field({}, description="By type.")
    rules: list[RuleView] = []
    types: list[TypeView] = []


class Edge(BaseModel):
    giver: str = Field(alias="from")
    taker: str = Field(alias="to")
    types: list[str] = Field([], description="If only these pass.")


class Network(BaseModel):
    started: str = Field(description="When the counts began. It differs after a restart.")
    uptime: float = Field(description="Seconds from the start to when these counts were taken.")
    health: Health
    version: str = Field(description="Of the rules.")
    parts: list[Part]
    edges: list[Edge]


class QueryView(BaseModel):
    rule_set: str
    name: str
    parameters: list[str]


class Answers(BaseModel):
    rule_set: str
    name: str
    rows: list[dict[str, Any]]
