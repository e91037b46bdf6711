"""Immutable, numbered versions of models and policies. Each is a row, and a ZIP file that the row names."""

import hashlib
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from io import BytesIO
from threading import Lock
from typing import Any

import orjson
import sqlalchemy as sa
from cachetools import LRUCache, cached

from core.errors import ConflictError, DamagedError, InvalidError, NotFoundError, UnavailableError
from storage.database import Database, metadata
from storage.files import Files, MissingFileError, file_column
from storage.records.counters import advance

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
LATEST = "latest"
CARD = "card.json"  # A version's description, which its row holds too.

_NAME = re.compile(NAME_PATTERN)
_NUMBER = re.compile(r"[0-9]{1,18}")
_NAME_RULE = "Use up to 64 letters, digits, '_', '-' and '.', starting with a letter or digit."

Query = sa.Select[*tuple[Any, ...]]

versions = sa.Table(
    "versions",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("number", sa.BigInteger, nullable=False),
    sa.Column("created", sa.Text, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("key_sha256", sa.Text),  # of the idempotency key that it was made under
    sa.Column("pinned_id", sa.ForeignKey("versions.id"), index=True),  # a version that this one needs
    file_column("file", nullable=False, unique=True),
    sa.Column("file_sha256", sa.Text),  # none if the version was damaged before it came here
    sa.Column("damage", sa.Text),  # what the last read of the file found
    sa.Column("card", sa.JSON, nullable=False),
    sa.UniqueConstraint("kind", "name", "number"),
)
aliases = sa.Table(
    "aliases",
    metadata,
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("alias", sa.Text, primary_key=True),
    sa.Column("number", sa.BigInteger, nullable=False),
    sa.ForeignKeyConstraint(
        ["kind", "name", "number"], [versions.c.kind, versions.c.name, versions.c.number]
    ),
)


@dataclass(frozen=True)
class Version:
    """`digest` identifies the content, so it is safe in a cache key even after a restore."""

    kind: str
    name: str
    number: int
    created: str
    digest: str
    file: str
    damage: str | None
    card: Mapping[str, Any]

    @property
    def ref(self) -> str:
        return f"{self.name}@{self.number}"

    def damaged(self, cause: str) -> DamagedError:
        return DamagedError(
            f"The {self.kind} {self.ref} cannot be used: {cause}. "
            "Restore it from a backup, or delete it and use another version."
        )


_VERSIONS = sa.select(*(versions.c[field.name] for field in fields(Version)))


class VersionStore:
    """`noun` is the kind of thing stored. A ref is `name`, `name@3` or `name@alias`."""

    def __init__(self, database: Database, files: Files, noun: str) -> None:
        self._database, self._files, self.noun = database, files, noun
        named = {"kind": noun, "name": sa.bindparam("name", type_=sa.Text)}
        head = sa.select(versions.c.file, versions.c.damage).filter_by(**named)
        target = sa.select(aliases.c.number).filter_by(**named, alias=sa.bindparam("alias")).scalar_subquery()
        self._newest = database.prebuilt(head.order_by(versions.c.number.desc()).limit(1))
        self._by_number = database.prebuilt(head.filter_by(number=sa.bindparam("number")))
        self._by_alias = database.prebuilt(head.filter_by(number=target))
        self._by_file = cached(LRUCache(256), lock=Lock())(lambda file, _: self._select(file=file)[0])

    def create(
        self, name: str, files: Mapping[str, bytes], key: str | None = None, pin: Version | None = None
    ) -> Version:
        """Stores the next version, or returns the one made under this key. `pin` then cannot be deleted."""
        self._check(name)
        data, card = pack(files), orjson.loads(files.get(CARD, b"{}"))
        file, checksum = self._files.put([data]), hashlib.sha256(data).hexdigest()
        created = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        # After a failure the file is left to be cleaned up, since a commit can succeed and yet seem to fail.
        with self._changing(name) as connection:
            found = _VERSIONS.filter_by(kind=self.noun, name=name, key_sha256=_key_checksum(key))
            if key is None or not (earlier := connection.execute(found).first()):
                number = advance(self._database, connection, f"{self.noun} {name}")
                digest = hashlib.sha256(f"{name} {number} {checksum}".encode()).hexdigest()
                version = Version(self.noun, name, number, created, digest, file, None, card)
                pinned_id = pin and self._hold(connection, pin)
                others = {"key_sha256": _key_checksum(key), "file_sha256": checksum, "pinned_id": pinned_id}
                connection.execute(versions.insert(), vars(version) | others)
                return version
        self._files.delete(file)
        return Version(*earlier)

    def find(self, name: str, key: str | None) -> Version | None:
        """The version made under this idempotency key, which lets a retry skip the work of making it."""
        self._check(name)
        found = [] if key is None else self._select(name=name, key_sha256=_key_checksum(key))
        return found[0] if found else None

    def resolve(self, ref: str) -> Version:
        """Asks the database each time, so that a change counts at once on every replica."""
        name, at, selector = ref.partition("@")
        self._check(name)
        lacks: int | str | None
        while True:
            if not at or selector == LATEST:
                rows, lacks = self._newest(name=name), None
            elif _NUMBER.fullmatch(selector):
                rows, lacks = self._by_number(name=name, number=int(selector)), int(selector)
            else:
                rows, lacks = self._by_alias(name=name, alias=_check_alias(selector)), selector
            if not rows:
                raise self._not_found(name, lacks)
            with suppress(IndexError):  # deleted since the first query
                return self._by_file(*rows[0])

    def read(self, version: Version) -> dict[str, bytes]:
        """The version's files, checked. Any damage is noted, so that a listing need read no file."""
        try:
            data, damage = self._files.get(version.file), "its file has changed since it was written"
        except MissingFileError:
            data, damage = b"", "its file is missing"
        query = sa.select(versions.c.file_sha256, versions.c.damage).filter_by(file=version.file)
        with self._database.read() as connection:
            row = connection.execute(query).first()
        if not row:
            raise self._not_found(version.name, version.number)
        found = None if hashlib.sha256(data).hexdigest() == row.file_sha256 else damage
        if row.file_sha256 and found != row.damage:
            with suppress(UnavailableError), self._database.write() as connection:
                connection.execute(versions.update().filter_by(file=version.file).values(damage=found))
        if found:
            raise version.damaged(found if row.file_sha256 else row.damage)
        with zipfile.ZipFile(BytesIO(data)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def all(self, name: str | None = None) -> list[Version]:
        """All versions, or those of one name, oldest first."""
        return self._select() if name is None else self._select(name=name)

    def aliases(self, name: str) -> dict[str, int]:
        query = sa.select(aliases.c.alias, aliases.c.number).filter_by(kind=self.noun, name=name)
        with self._database.read() as connection:
            return dict(sorted(map(tuple, connection.execute(query))))

    def set_alias(self, name: str, alias: str, number: int) -> Version:
        row = {"kind": self.noun, "name": name, "alias": _check_alias(alias), "number": number}
        with self._changing(name) as connection:
            if found := connection.execute(self._one(_VERSIONS, name, number)).first():
                connection.execute(self._database.upsert(aliases), row)
                return Version(*found)
        raise self._not_found(name, number)

    def delete_alias(self, name: str, alias: str) -> None:
        statement = aliases.delete().filter_by(kind=self.noun, name=name, alias=_check_alias(alias))
        with self._changing(name) as connection:
            deleted = connection.execute(statement).rowcount
        if not deleted:
            raise self._not_found(name, alias)

    def delete(self, name: str, number: int) -> None:
        """Deletes a version, damaged or not, unless an alias or a pin holds it."""
        with self._changing(name) as connection:
            if row := connection.execute(self._one(versions.select(), name, number)).first():
                self._refuse_if_used(connection, row)
                connection.execute(versions.delete().filter_by(id=row.id))
        if not row:
            raise self._not_found(name, number)
        self._files.delete(row.file)

    def _refuse_if_used(self, connection: sa.Connection, row: sa.Row[Any]) -> None:
        subject = f"The {self.noun} {row.name}@{row.number}"
        query = sa.select(aliases.c.alias).filter_by(kind=self.noun, name=row.name, number=row.number)
        if alias := connection.scalar(query.order_by(aliases.c.alias)):
            raise ConflictError(
                f"{subject} is in use as {row.name}@{alias}. Move or delete that alias first."
            )
        if user := connection.execute(_VERSIONS.filter_by(pinned_id=row.id).order_by(versions.c.id)).first():
            raise ConflictError(
                f"{subject} scores events for the {user.kind} {user.name}@{user.number}. "
                f"Delete that version of the {user.kind} first."
            )

    @contextmanager
    def _changing(self, name: str) -> Iterator[sa.Connection]:
        """A transaction that excludes other changes under this name."""
        self._check(name)
        with self._database.write() as connection:
            advance(self._database, connection, f"{self.noun} {name}", 0)
            yield connection

    def _hold(self, connection: sa.Connection, pin: Version) -> int:
        """A deletion then comes either first, and this raises, or afterwards, when it sees the pin."""
        advance(self._database, connection, f"{pin.kind} {pin.name}", 0)
        if pinned_id := connection.scalar(sa.select(versions.c.id).filter_by(file=pin.file)):
            return pinned_id
        raise NotFoundError(f"The {pin.kind} {pin.ref} was deleted meanwhile. Use another.", field=pin.kind)

    def _one(self, query: Query, name: str, number: int) -> Query:
        return query.filter_by(kind=self.noun, name=name, number=min(number, 2**63 - 1))

    def _select(self, **values: Any) -> list[Version]:
        with self._database.read() as connection:
            rows = connection.execute(_VERSIONS.filter_by(kind=self.noun, **values))
            return sorted((Version(*row) for row in rows), key=lambda each: (each.name, each.number))

    def _check(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise InvalidError(f"{name[:80]!r} cannot name a {self.noun}. {_NAME_RULE}", field=self.noun)

    def _not_found(self, name: str, lacks: int | str | None) -> NotFoundError:
        query = sa.select(versions.c.name, sa.func.max(versions.c.number)).group_by(versions.c.name)
        with self._database.read() as connection:
            newest = dict(sorted(map(tuple, connection.execute(query.filter_by(kind=self.noun)))))
        if name not in newest or lacks is None:
            choice = f", or use one of: {', '.join([*newest][:10])}" if newest else ""
            message = f"There is no {self.noun} named {name!r}. Create it first{choice}."
        elif isinstance(lacks, int):
            message = f"The {self.noun} {name} has no version {lacks}. Its newest is {newest[name]}."
        else:
            message = (
                f"The {self.noun} {name} has no alias {lacks!r}. Set it, or name a version by its number."
            )
        return NotFoundError(message, field=self.noun)


def pack(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(packed := BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def _check_alias(alias: str) -> str:
    if not _NAME.fullmatch(alias) or alias.isdigit() or alias == LATEST:
        message = f"{alias[:80]!r} cannot be an alias. {_NAME_RULE} Plain numbers and {LATEST!r} are taken."
        raise InvalidError(message, field="alias")
    return alias


def _key_checksum(key: str | None) -> str | None:
    return None if key is None else hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
