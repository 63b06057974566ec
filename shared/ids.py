"""The ids of participants, groups and lists, as people type them."""

import re
import unicodedata


def plain_id(text: str) -> str:
    """People, Windows and spreadsheets all take `P01` and `p1` for one id."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", unicodedata.normalize("NFKC", text).casefold().strip())
