"""The shapes that a setting can have, each with the message for a value of another."""

from typing import Any

lazy from ilsbench.datasets.loading import check_names


def check_mapping(where: str, value: Any) -> None:
    if not isinstance(value, dict):
        raise ValueError(f"{where} takes settings, not {value!r}. Write {where}.SETTING=VALUE.")


def check_list(where: str, value: Any) -> None:
    """Refuse one value where several belong: a word would be read as a list of its letters."""
    if not isinstance(value, list):
        raise ValueError(f"{where} takes a list. Write {where}=[{value}].")


def check_whole(where: str, values: Any, least: int = 1) -> None:
    for value in values if isinstance(values, list) else [None]:
        if type(value) is not int or not least <= value < 2**32:
            raise ValueError(f"{where} takes whole numbers from {least}, not {values!r}.")


def check_entries(where: str, names: Any, settings: dict[str, Any], *groups: str) -> None:
    """Each name is an entry of one of the catalogue's groups, or the dotted name of a class or function."""
    check_list(where, names)
    plain = [name for name in names if not (isinstance(name, str) and "." in name)]
    check_names(where, groups[0], plain, dict.fromkeys(name for group in groups for name in settings[group]))
