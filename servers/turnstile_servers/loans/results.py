"""What the tools return. A field that is None is left out."""

from pydantic import BaseModel

from turnstile_servers.loans.policy import DocumentKind, Sector, Status

Money = int | float


class Listing(BaseModel):
    application_id: str
    business: str
    status: Status
    amount: Money
    submitted: str


class Note(BaseModel):
    at: str
    author: str
    text: str


class StatusChange(Note):
    status: Status


class Application(Listing):
    approved_amount: Money | None = None
    purpose: str
    term_months: int
    rate_percent: float
    sector: Sector
    town: str
    contact: str
    email: str
    notes: list[Note]
    history: list[StatusChange]
    older_entries: int | None = None


class Page(BaseModel):
    total: int | None = None
    total_over: int | None = None
    applications: list[Listing]
    next_cursor: str | None = None


class DocumentListing(BaseModel):
    document_id: str
    kind: DocumentKind
    uploaded: str


class Document(DocumentListing):
    application_id: str
    text: str


class Documents(BaseModel):
    application_id: str
    documents: list[DocumentListing]
    missing: list[DocumentKind]
    requested: list[DocumentKind] | None = None


class Month(BaseModel):
    month: str
    money_in: Money
    costs: Money


class Affordability(BaseModel):
    application_id: str
    amount: Money
    monthly_surplus: Money
    existing_payments: Money
    monthly_payment: Money
    cover: float
    cover_floor: float
    affordable: bool
    max_affordable: Money
    blockers: list[str]
    cash_flow: list[Month] | None = None


class Totals(BaseModel):
    count: int
    requested: Money
    approved: Money


class Portfolio(BaseModel):
    total: Totals
    groups: dict[str, Totals]


class Receipt(BaseModel):
    application_id: str
    status: Status
    approved_amount: Money | None = None
    requested: list[DocumentKind] | None = None
    author: str
    at: str
