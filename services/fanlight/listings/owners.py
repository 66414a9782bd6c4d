"""Which listing each photo of a zip belongs to. A counter, a month or a street number can pass for an id."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import PurePosixPath

from fanlight.listings.archive import is_photo
from fanlight.shared.errors import InvalidInputError

_MOST_PARTS = 20
_LONGEST_GALLERY = 200
_SKIPPED_NUMBERS = 20
"""A gallery's numbers have gaps where photos were left out."""
_YEAR = re.compile(r"(19|20)[0-9]{2}")
_MONTH = re.compile(r"0?[1-9]|1[0-2]")
_GROUP = re.compile(rf"{_YEAR.pattern}|[0-2]?[0-9]|3[01]")
"""A year, a month, a day or a batch."""
_NO_LISTING = "No listing has this id. A listing's photos are ID/* or ID_*, and a folder named like an id decides."


@dataclass
class Assignment:
    """Each file's name is in one of the two."""

    owners: dict[str, str] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    """Why a file goes to no listing."""


def possible_ids(names: Iterable[str]) -> set[str]:
    """Every listing id that one of these file names could stand for."""
    paths = list(map(PurePosixPath, names))
    folders = {part for path in paths for part in path.parent.parts}
    return {*(lead for folder in folders for lead in _leads(folder)), *(p for path in paths for p in _prefixes(path))}


def assign(names: Collection[str], ids: Collection[str]) -> Assignment:
    """The listing of each file: that of the folder it is in (`ID/*`), or else the one it is named after (`ID_*`)."""
    paths = {name: PurePosixPath(name) for name in names}
    layout = _Layout([path for name, path in paths.items() if is_photo(name)], ids)
    layout.refuse_an_id_around_others()
    assignment = Assignment()
    for name, path in paths.items():
        try:
            assignment.owners[name] = layout.listing_of(path)
        except _UnclearError as error:
            assignment.reasons[name] = str(error)
    return assignment


class _UnclearError(Exception):
    pass


class _Layout:
    """What the photos around a photo say about the numbers in its path."""

    def __init__(self, photos: list[PurePosixPath], ids: Collection[str]) -> None:
        self._photos, self._ids = photos, ids
        files = defaultdict(list)
        for path in photos:
            files[path.parent].append(path)
        self._home = cache(self._outermost_id)
        self._homes = {home for folder in files if (home := self._home(folder))}
        self._beside_homes = {home.parent for home in self._homes}
        self._galleries = {folder for folder in files if folder.name and _are_counted(files[folder])}
        stems = Counter(path.stem for path in photos)
        self._repeating = {path.parent for path in photos if stems[path.stem] > 1}

    def listing_of(self, path: PurePosixPath) -> str:
        home, named = self._home(path.parent), self._named(path)
        if home is None:
            return self._by_name(path, named)
        dated = any(_YEAR.fullmatch(year) and _MONTH.fullmatch(month) for year, month in pairwise(path.parent.parts))
        if dated and named not in (None, home.name):
            raise _either(home.name, named)
        return home.name

    def refuse_an_id_around_others(self) -> None:
        home = next(iter(self._homes), None)
        if home is None or any(self._home(path.parent) != home for path in self._photos):
            return
        inside = {path.relative_to(home).parts[0]: path.parent != home for path in self._photos}
        named = {part if is_folder else self._named(PurePosixPath(part)) for part, is_folder in inside.items()}
        # 77/1.jpg and 77/2.jpg are a gallery, but 2024/1.jpg and 2024/2.jpg could be a year's listings.
        is_gallery = home in self._galleries and not _GROUP.fullmatch(home.name)
        others = sum(name in self._ids for name in named)
        if others > 1 and others * 2 > len(named) and not is_gallery:
            raise InvalidInputError(
                f"All the photos are in the folder {home.name!r}, which is a listing's id, but what it holds is "
                "named after other listings. Rename the folder, or rename the files if they are all that listing's."
            )

    def _by_name(self, path: PurePosixPath, named: str | None) -> str:
        folder = path.parent
        # Beside listings' folders, an unknown folder is a missing listing's. Its 1_front.jpg is not listing 1's.
        if named is None or any(above.parent in self._beside_homes for above in path.parents[:-1]):
            raise _UnclearError(_NO_LISTING)
        counted, bare = folder in self._galleries, path.stem == named
        # So is a folder that is named as the ids are, even alone.
        if (counted or bare) and _shape(named) == _shape(folder.name):
            raise _UnclearError(
                f"No listing has the id {folder.name!r}. If that folder is not a listing's, rename it to a word."
            )
        if counted and (lead := self._first_id(_leads(folder.name))) not in (None, named):
            raise _either(lead, named)
        if counted and bare and (folder in self._repeating or re.search("[0-9]", str(folder))):
            raise _UnclearError(
                f"Its name could be a listing's id, or only count the photos of {str(folder)!r}. "
                f"If that folder is one listing's, name it with the id alone. If not, name the file {named}_photo."
            )
        return named

    def _outermost_id(self, folder: PurePosixPath) -> PurePosixPath | None:
        """The listing's folder. The outermost, because the folders inside a listing's may be numbered too."""
        depth = next((depth for depth, part in enumerate(folder.parts, 1) if part in self._ids), 0)
        return PurePosixPath(*folder.parts[:depth]) if depth else None

    def _named(self, path: PurePosixPath) -> str | None:
        return self._first_id(_prefixes(path))

    def _first_id(self, candidates: Iterable[str]) -> str | None:
        return next((candidate for candidate in candidates if candidate in self._ids), None)


def _either(by_folder: str | None, by_name: str | None) -> _UnclearError:
    return _UnclearError(
        f"Its path names both the listing {by_folder!r} and the listing {by_name!r}. "
        "Move it to a top folder that is named with the right id alone."
    )


def _are_counted(files: list[PurePosixPath]) -> bool:
    """Whether the numbers that start the names in a folder could merely count its photos."""
    starts = [start for path in files if (start := path.stem.partition("_")[0]).isdecimal() and len(start) < 10]
    # 1_front.jpg and 1_back.jpg share an id. Counters differ.
    if len(set(starts)) < len(starts) and not any(path.stem.isdecimal() for path in files):
        return False
    small = sum(int(start) <= len(files) + _SKIPPED_NUMBERS for start in starts)
    return len(starts) < 2 * small and small <= _LONGEST_GALLERY


def _prefixes(path: PurePosixPath) -> Iterator[str]:
    """The longest first, since an id may itself hold underscores."""
    parts = path.stem.split("_")
    return ("_".join(parts[:end]) for end in range(min(len(parts), _MOST_PARTS), 0, -1))


def _leads(folder: str) -> list[str]:
    """A folder's name and the words that it starts with, the longest first."""
    ends = [gap.start() for gap in re.finditer(r"[\W_]+", folder)][:_MOST_PARTS]
    return [folder, *(folder[:end] for end in reversed(ends))]


def _shape(name: str) -> str:
    return re.sub(r"[0-9]+", "0", name)
