"""Finds text that may reveal who took part, when, or where."""

import re
import socket
import unicodedata
from collections.abc import Collection, Iterable, Sequence

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR = r"(19|20)\d\d"
_DATES = (
    rf"{_YEAR}[-_./]?(0\d|1[0-2])[-_./]?[0-3]\d",
    rf"{_YEAR}[-./]\d\d?[-./]\d\d?",
    rf"\d\d?[-_./]\d\d?[-_./]{_YEAR}(?!\d)",
    r"\d\d?[./]\d\d?[./]\d\d(?!\d)",
    rf"\d\d?[-_ .]*{_MONTH}[-_ ,]*{_YEAR}",
    rf"{_MONTH}[-_ ]+\d\d?[-_ ,]+([\d:]+ )?{_YEAR}",
    r"1\d{9}(\d{3})?(?!\d)",  # Unix time
)
DATE = rf"(?<!\d)({'|'.join(_DATES)})"
PATH = r"\\|(^|\s)(/|~|\.\./|[a-z]:/)|://|(^|/)(home|users)/"
HOST = r"@|\.(local|lan|com|org|net|edu)\b|(?<![\d.])(\d{1,3}\.){3}\d{1,3}(?!\d)"
# An id with fewer letters and digits turns up inside harmless words and numbers.
DISTINCT_LENGTH = 3


class Identifiers:
    def __init__(self, participants: Sequence[str], other_ids: Sequence[str]) -> None:
        host = socket.gethostname()
        named = [rf"(?<![a-z0-9]){re.escape(host)}(?![a-z0-9])"] * (len(host) >= DISTINCT_LENGTH)
        self.when_or_where = re.compile("|".join([DATE, PATH, HOST, *named]), re.IGNORECASE)
        self._anybody = _any_of(filter(None, map(_id_pattern, [*participants, *other_ids])))
        self._distinct = {name for name in participants if len(name) >= DISTINCT_LENGTH}
        self._has_several = len(participants) > 1

    def in_text(self, text: str, owners: Collection[str] = ()) -> bool:
        """`owners` are the few people whose rows have this text. Any trace of their ids counts."""
        plain = _without_accents(text)
        return bool(
            self.when_or_where.search(text)
            or self._anybody.search(plain)
            or any(self._has_trace(plain, owner) for owner in owners)
        )

    def is_id(self, number: str, owner: str) -> bool:
        """Whether a number in a row of `owner` is somebody's id, or the number in theirs."""
        whole = number.removesuffix(".0")
        own = self._has_several and whole.lstrip("0") in _numbers(owner)
        return own or whole in self._distinct

    def _has_trace(self, text: str, owner: str) -> bool:
        letters = "".join(_runs(owner)).lower()
        in_a_word = len(letters) > 1 and not letters.isdigit() and letters in text.lower()
        return in_a_word or (self._has_several and bool(_numbers(owner) & _numbers(text)))


def _id_pattern(participant: str) -> str | None:
    """In any case, and with any separators: `Ann Smith` is in `annsmith_1.png`."""
    runs = _runs(participant)
    joined, spelt = "".join(runs), r"[\W_]*".join(runs)
    if len(joined) >= DISTINCT_LENGTH:
        return spelt
    if joined.isdigit():
        return None
    if not joined:
        return re.escape(participant)
    # As a word of its own, or in capitals inside one: `js_1.png` and `myJSface.png`.
    as_word = rf"(?<![^\W\d_]){spelt}(?![^\W\d_])" if joined.isalpha() else rf"{spelt}(?!\d)"
    return f"{as_word}|(?-i:{joined.upper()})" if len(joined) > 1 else as_word


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)


def _runs(text: str) -> list[str]:
    """Of letters, and of digits."""
    return re.findall(r"[^\W\d_]+|\d+", _without_accents(text))


def _numbers(text: str) -> set[str]:
    return {digits.lstrip("0") for digits in re.findall(r"\d+", text)}


def _without_accents(text: str) -> str:
    parts = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in parts if not unicodedata.combining(letter))
