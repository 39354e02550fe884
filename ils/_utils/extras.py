"""Optional dependencies."""

from importlib.util import find_spec


def require(extra: str, *modules: str) -> None:
    """Fail with the install command unless every one of `modules` is installed."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise ModuleNotFoundError(
            f'This needs {", ".join(missing)}. In a clone of ILS, run: pip install ".[{extra}]"'
        )
