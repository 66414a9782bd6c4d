import datetime as dt
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from fanlight.shared.fields import POSSIBLE, AreaUnit, Facts, ListingId, MarketKind, SaleDate, Text
from fanlight.shared.schemas import Cursor, FailedFile, RejectedRow, RequestBody

_EXAMPLE: dict[str, Any] = {
    "price": 415_000,
    "date": "2025-06-12",
    "living_area": 92,
    "rooms": 4,
    "year_built": 1998,
    "attributes": {"balcony": True},
}


class MarketRequest(RequestBody):
    """A field that is left out keeps its value. A new market needs `currency` and `area_unit`."""

    currency: Annotated[str, StringConstraints(pattern="^[A-Za-z]{3}$", to_upper=True)] | None = Field(
        default=None, description="An ISO 4217 code.", examples=["EUR"]
    )
    area_unit: AreaUnit | None = Field(default=None, examples=["m2"])
    kind: MarketKind | None = Field(default=None, description="`sale` for a new market, unless given.")
    synthetic: bool | None = Field(default=None, description="Marks generated data, in answers and reports.")


class ListingRequest(Facts):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    id: ListingId | None = Field(default=None, description="If given, the same as in the path.")
    price: float | None = Field(
        default=None,
        gt=0,
        le=POSSIBLE["list_price"][1],
        description="The closed price or rent. With a `status` that says on offer, it becomes `list_price`.",
    )
    date: SaleDate | None = Field(default=None, description="The day of the sale or offer.")

    @model_validator(mode="before")
    @classmethod
    def _accept_a_listing_as_read(cls, body: Any) -> Any:
        read_only = ("photos", "sales", "warnings")
        return {name: body[name] for name in body if name not in read_only} if isinstance(body, dict) else body


class Sale(BaseModel):
    price: float
    date: dt.date | None


class Photo(BaseModel):
    id: str
    listing_id: str
    name: str
    width: int
    height: int
    scene: str | None = Field(description="Null, like `room` and `quality`, until the photo's job has run.")
    room: str | None
    quality: float | None = Field(description="`qualities.overall`, from 0 to 1.")
    current: bool = Field(description="False if the photo came with an earlier sale.")


class _Identified(BaseModel):
    id: str
    price: float | None = Field(description="Of the latest sale. Null while the home is on offer.")
    date: dt.date | None


class Listing(Facts, _Identified):
    model_config = ConfigDict(extra="ignore")

    sales: list[Sale] = Field(description="Every known sale, oldest first.")
    photos: list[Photo]


class SavedListing(Listing):
    warnings: list[str]


class ListingQuery(RequestBody):
    limit: int = Field(default=100, ge=1, le=1000)
    cursor: Cursor | None = None
    min_price: float | None = Field(default=None, description="Of the latest sale, or else the asking price.")
    max_price: float | None = None
    min_living_area: float | None = None
    max_living_area: float | None = None
    min_rooms: float | None = None
    max_rooms: float | None = None
    min_bedrooms: float | None = None
    max_bedrooms: float | None = None
    min_date: dt.date | None = None
    max_date: dt.date | None = None
    status: list[Text] = Field(default=[], description="Any of these, in any letter case.")
    property_type: list[Text] = []
    postal_code: list[Text] = []
    text: Text | None = Field(default=None, description="A part of the id or the address, in any letter case.")
    has_photos: bool | None = None
    has_location: bool | None = None


class StoredPhoto(BaseModel):
    name: str
    id: str


class UploadResult(BaseModel):
    """The result of a photo upload's job."""

    items: list[StoredPhoto | FailedFile]


class RowWarning(BaseModel):
    row: int | None = Field(description="Null where the warning is about many rows, or the whole table.")
    column: str | None
    message: str


class RejectedPhoto(BaseModel):
    name: str
    reason: str


class ImportResult(BaseModel):
    """The result of an import's job."""

    imported: int = Field(default=0, description="Rows accepted.")
    created: int = Field(default=0, description="Listings, like `updated` and `unchanged`.")
    updated: int = 0
    unchanged: int = 0
    columns: dict[str, str | None] = Field(default={}, description="The mapping used. It can be sent back.")
    rejected: list[RejectedRow] = []
    rejected_count: int = 0
    warnings: list[RowWarning] = []
    photos: int = Field(default=0, description="Photos accepted.")
    rejected_photos: list[RejectedPhoto] = []


class PreviewColumn(BaseModel):
    header: str
    field: str | None = Field(description="A field, `attributes`, or null if the column is dropped.")
    cells: list[str | None] = Field(description="Those of the first 5 rows, as written.")


class ImportPreview(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    rows: int = Field(description="Under the header, without blank ones.")
    accepted: int | None = Field(default=None, description="Rows that would go in. Null if there is a `problem`.")
    columns: list[PreviewColumn] = Field(default=[], description="In the file's order.")
    fields: list[str] = Field(description="What a column can be mapped to, besides `attributes` and null.")
    rejected: list[RejectedRow] = Field(default=[], description="The first 20.")
    rejected_count: int = 0
    warnings: list[RowWarning] = []
    problem: str | None = Field(default=None, description="Why the import would fail, and what settles it.")
