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
_DAY_OR_BATCH = re.compile(r"[0-2]?[0-9]|3[01]")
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
        self._files: defaultdict[PurePosixPath, list[PurePosixPath]] = defaultdict(list)
        for path in photos:
            self._files[path.parent].append(path)
        self._home = cache(self._outermost_id)
        self._homes = {home for folder in self._files if (home := self._home(folder))}
        self._beside_homes = {home.parent for home in self._homes}
        self._sizes = Counter[PurePosixPath]()
        for folder, files in self._files.items():
            self._sizes.update(dict.fromkeys((folder, *folder.parents), len(files)))
        galleries = {folder: _counters(files) for folder, files in self._files.items() if folder.name}
        self._galleries = {folder for folder, numbers in galleries.items() if numbers}
        uses = Counter(number for numbers in galleries.values() for number in numbers)
        self._repeating = {folder for folder, numbers in galleries.items() if any(uses[n] > 1 for n in numbers)}
        # One name that is plainly another listing's makes ids of the small numbers beside it too.
        self._mixed = {
            home
            for folder, files in self._files.items()
            if (home := self._home(folder))
            and _could_be_a_group(home.name)
            and not all(self._is_counter(other, home) for path in files for other in self._others(path, home))
        }

    def listing_of(self, path: PurePosixPath) -> str:
        home = self._home(path.parent)
        return self._by_folder(path, home) if home else self._by_name(path)

    def refuse_an_id_around_others(self) -> None:
        if len(self._homes) != 1 or self._sizes[home := next(iter(self._homes))] < len(self._photos):
            return
        inside = {path.relative_to(home).parts[0]: path.parent != home for path in self._photos}
        named = [part if is_folder else self._named(PurePosixPath(part)) for part, is_folder in inside.items()]
        # 77/1.jpg and 77/2.jpg are a gallery, but 2024/1.jpg and 2024/2.jpg could be a year's listings.
        is_gallery = home in self._galleries and not _could_be_a_group(home.name)
        if len(set(named)) > 1 and all(name in self._ids for name in named) and not is_gallery:
            raise InvalidInputError(
                f"All the photos are in the folder {home.name!r}, which is a listing's id, but what it holds is "
                "named after other listings. Rename the folder, or rename the files if they are all that listing's."
            )

    def _by_folder(self, path: PurePosixPath, home: PurePosixPath) -> str:
        if self._named(path) == home.name and not path.stem.isdigit():
            return home.name
        dated = any(_YEAR.fullmatch(year) and _MONTH.fullmatch(month) for year, month in pairwise(path.parent.parts))
        for other in self._others(path, home):
            if dated or home in self._mixed or not (self._is_counter(other, home) or _is_bare_number(path, other)):
                raise _either(home.name, other)
        return home.name

    def _by_name(self, path: PurePosixPath) -> str:
        named, folder = self._named(path), path.parent
        # Beside listings' folders, an unknown folder is a missing listing's. Its 1_front.jpg is not listing 1's.
        if named is None or any(above.parent in self._beside_homes for above in path.parents[:-1]):
            raise _UnclearError(_NO_LISTING)
        leads = [lead for part in folder.parts if (lead := self._first_id(_leads(part)))]
        if leads and named not in leads:
            raise _either(leads[-1], named)
        if folder in self._repeating or (folder in self._galleries and re.search("[0-9]", str(folder))):
            raise _UnclearError(
                f"The {named} in its name could be a listing's id, or only count the photos of {str(folder)!r}. "
                "If that folder is one listing's, name it with the id alone. "
                "If not, put such photos together in one folder with no digit in its path."
            )
        # A folder that is named as the ids are is a missing listing's, even alone.
        if _shape(named) == _shape(folder.name) and (path.stem == named or not _YEAR.fullmatch(folder.name)):
            raise _UnclearError(
                f"No listing has the id {folder.name!r}. If that folder is not a listing's, rename it to a word."
            )
        return named

    def _outermost_id(self, folder: PurePosixPath) -> PurePosixPath | None:
        """The listing's folder. The outermost, because the folders inside a listing's may be numbered too."""
        depth = next((depth for depth, part in enumerate(folder.parts, 1) if part in self._ids), 0)
        return PurePosixPath(*folder.parts[:depth]) if depth else None

    def _others(self, path: PurePosixPath, home: PurePosixPath) -> list[str]:
        """The other listings that a path names inside a listing's folder."""
        names = (*path.parent.parts[len(home.parts) :], self._named(path))
        return [name for name in names if name and name != home.name and name in self._ids]

    def _is_counter(self, name: str, home: PurePosixPath) -> bool:
        return _counts(name, self._sizes[home])

    def _named(self, path: PurePosixPath) -> str | None:
        return self._first_id(_prefixes(path))

    def _first_id(self, candidates: Iterable[str]) -> str | None:
        return next((candidate for candidate in candidates if candidate in self._ids), None)


def _either(by_folder: str, other: str) -> _UnclearError:
    return _UnclearError(
        f"Its path names both the listing {by_folder!r} and the listing {other!r}. "
        "Move it to a top folder named with the right id, and start the file's name with that id and _."
    )


def _counters(files: list[PurePosixPath]) -> set[int]:
    """The numbers that start the names in a folder, if they could merely count its photos."""
    starts = [start for path in files if (start := path.stem.partition("_")[0]).isdecimal()]
    # 1_front.jpg and 1_back.jpg share an id. Counters differ.
    shared = len(set(starts)) < len(starts) and not any(path.stem.isdecimal() for path in files)
    small = {int(start) for start in starts if _counts(start, len(files))}
    return set() if shared or len(small) > _LONGEST_GALLERY or len(small) * 2 <= len(set(starts)) else small


def _counts(name: str, photos: int) -> bool:
    return name.isdecimal() and len(name) < 10 and int(name) <= photos + _SKIPPED_NUMBERS


def _is_bare_number(path: PurePosixPath, name: str) -> bool:
    """Cameras and feeds number their photos, as in 77/1043.jpg."""
    return name == path.stem and name.isdecimal()


def _could_be_a_group(folder: str) -> bool:
    """Whether it could be a year, a month, a day or a batch."""
    return bool(_YEAR.fullmatch(folder) or _DAY_OR_BATCH.fullmatch(folder))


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
