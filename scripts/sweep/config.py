"""From a command line to the settings of each of its jobs, composed by Hydra."""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, OverrideType
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ilsbench.datasets.loading import check_names
from ilsbench.scripts.experiments import tasks

Settings = dict[str, Any]

# The groups whose entries a task chooses, each with the list that chooses them.
CHOOSERS = {"method": "methods", "metric": "metrics", "search": "searches", "peer": "peers.methods"}
CATALOGUED = ("dataset", *CHOOSERS)
CHOSEN = {"experiment": "paper", "executor": "local"}
LISTS = ("tasks", "datasets", "methods", "metrics", "searches", "k", "seeds", "rerun")
PLAIN_LAUNCHER = "hydra._internal.core_plugins.basic_launcher.BasicLauncher"
NO_LAUNCHERS = (
    "ILS does not support Hydra's launchers. To run on a cluster, use executor=dask with "
    "executor.address=tcp://HOST:PORT. On one machine, executor.workers=N sets the cells at a time."
)


@dataclass(frozen=True)
class Job:
    """One point of a multirun, or the only one of a plain run."""

    experiment: str
    settings: Settings
    # The YAML files of CATALOGUED as they are, from which a variant differs.
    catalogue: Settings
    overrides: list[str]
    swept: list[str]
    # Where a user's own modules are.
    import_paths: tuple[str, ...]

    @cached_property
    def named(self) -> list[tuple[str, ...]]:
        """The paths of the settings that its command line names."""
        overrides = OverridesParser.create().parse_overrides(self.overrides)
        return [
            path for item in overrides for path in _paths(tuple(item.key_or_group.split(".")), item.value())
        ]


def _paths(path: tuple[str, ...], value: Any) -> list[tuple[str, ...]]:
    if isinstance(value, dict) and value:
        return [leaf for key, inner in value.items() for leaf in _paths((*path, str(key)), inner)]
    return [path]


def compose_jobs(arguments: list[str], multirun: bool = False, config_dir: Path | None = None) -> list[Job]:
    try:
        overrides = OverridesParser.create().parse_overrides(arguments)
        axes = [_values(override, multirun) for override in overrides]
        is_swept = [override.is_sweep_override() for override in overrides]
        catalogue = {
            group: {name: _load(path) for name, path in _options(group, config_dir).items()}
            for group in CATALOGUED
        }
        sections = {name: task.settings for name, task in tasks().items() if task.settings}
        ConfigStore.instance().store(name="catalogue", node=catalogue | sections)
        import_paths = tuple(str(folder.resolve()) for folder in (config_dir, Path.cwd()) if folder)
        jobs = []
        with initialize_config_module("ilsbench.conf", version_base="1.3"):
            for point in map(list, product(*axes)):
                experiment, settings = _compose(point, config_dir)
                swept = [text for text, varies in zip(point, is_swept, strict=True) if varies]
                jobs.append(Job(experiment, settings, catalogue, point, swept, import_paths))
        return jobs
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        subject = f"Cannot read {error.override!r}: " if hasattr(error, "override") else ""
        raise ValueError(subject + str(error).partition("Config search path")[0].strip()) from None


@cache
def is_shipped(group: str, name: str) -> bool:
    return name in _options(group, None)


def _values(override: Override, multirun: bool) -> list[str]:
    if not override.is_sweep_override():
        return [str(override.input_line)]
    key = override.get_key_element()
    if not multirun:
        raise ValueError(
            f"{override.input_line} has several values. Write {key}=[a,b] for a list, or add -m."
        )
    return list(dict.fromkeys(f"{key}={value}" for value in override.sweep_string_iterator()))


def _options(group: str, config_dir: Path | None) -> dict[str, Path]:
    ours = {path.stem: path for path in sorted(Path(str(files("ilsbench.conf")), group).glob("*.yaml"))}
    theirs = {path.stem: path for path in sorted((config_dir / group).glob("*.yaml"))} if config_dir else {}
    for name in ours.keys() & theirs.keys():
        raise ValueError(f"{theirs[name]}: ILS has its own {group} {name!r}. Give the file another name.")
    return ours | theirs


def _load(path: Path) -> Any:
    return OmegaConf.to_container(OmegaConf.load(path))


def _compose(texts: list[str], config_dir: Path | None) -> tuple[str, Settings]:
    # The plain launcher is the default, and asks for nothing.
    texts = [text for text in texts if text != "hydra/launcher=basic"]
    overrides = OverridesParser.create().parse_overrides(texts)
    for item in overrides:
        if item.key_or_group.replace("/", ".").startswith("hydra.launcher"):
            raise ValueError(f"{item.input_line}: {NO_LAUNCHERS}")
    chosen = CHOSEN | {item.key_or_group: item.value() for item in overrides if item.key_or_group in CHOSEN}
    for group, name in chosen.items():
        check_names(group, group, [name], _options(group, config_dir))
    groups = [str(item.input_line) for item in overrides if item.key_or_group in CHOSEN]
    if config_dir:
        groups.append(f"hydra.searchpath=[{f'file://{config_dir.resolve()}'!r}]")

    base = _chosen_files(groups)
    values = [_checked(item, base) for item in overrides if item.key_or_group not in CHOSEN]
    settings: Any = OmegaConf.to_container(compose("config", groups + values), resolve=True)
    for name in LISTS:
        listed = settings.get(name)
        settings[name] = listed if isinstance(listed, list) else [listed]
    return str(chosen["experiment"]), settings


def _chosen_files(groups: list[str]) -> Settings:
    """Compose the files alone. A user's experiment may name a launcher, which may be installed or not."""
    try:
        composed: Any = OmegaConf.to_container(compose("config", groups, return_hydra_config=True))
    except MissingConfigException as error:
        if (error.missing_cfg_file or "").startswith("hydra/launcher"):
            raise ValueError(f"{error.missing_cfg_file}: {NO_LAUNCHERS}") from None
        raise
    if composed.pop("hydra")["launcher"] != {"_target_": PLAIN_LAUNCHER}:
        raise ValueError(f"hydra.launcher: {NO_LAUNCHERS}")
    return composed


def _checked(override: Override, base: Settings) -> str:
    """Return the override for Hydra, whose own message for an unknown key would not list the choices."""
    text, path = str(override.input_line), override.key_or_group.split(".")
    if len(path) == 1 and path[0] in CATALOGUED and not isinstance(override.value(), dict):
        plural = CHOOSERS.get(path[0], f"{path[0]}s")
        raise ValueError(f"{text}: write {plural}=[…] to choose, or {path[0]}.NAME.SETTING=… to change one.")
    if override.is_delete() and len(path) == 1:
        raise ValueError(f"{text}: this setting cannot be removed. Give it another value.")
    if override.type != OverrideType.CHANGE:
        check_names(text, "setting", path[:1], [*base, "experiment"])
        # A command that adds an entry keeps working when a later release ships one of that name.
        if override.type == OverrideType.ADD and path[0] in CHOOSERS and len(path) > 2:
            return f"+{text}"
        if not override.is_delete() and len(path) > 1 and path[0] in ("small", "statistics", *tasks()):
            check_names(text, "setting", path[1:2], base[path[0]])
        return text
    # A file need not list every setting of its class. Planning checks these against the class.
    is_open = path[0] in CATALOGUED and len(path) > 2
    node = base
    for name in path[:2] if is_open else path:
        if not isinstance(node, dict):
            break
        check_names(text, "setting", [name], [*node, "experiment"] if node is base else node)
        node = node[name]
    return f"++{text}" if is_open else text
