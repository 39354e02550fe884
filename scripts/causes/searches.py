"""Table 5: where the searches fail, and what the authors' time limit and rounding do to the means."""

from collections.abc import Iterator

import numpy as np

from ilsbench.metrics.changes import changed_columns
from ilsbench.metrics.decoding import nearest_codes
from ilsbench.metrics.implausibility import implausibility
from ilsbench.metrics.success import successes
from ilsbench.scripts.causes.check import Check
from ilsbench.scripts.experiments import searching
from ilsbench.scripts.experiments.sharing import first_rows
from ilsbench.scripts.paper_setup import Setup
from ilsbench.scripts.report.data import published
from ilsbench.scripts.sweep.plan import for_data


class Attempt:
    """One cell of Table 5, with its rows kept. These datasets have two classes."""

    def __init__(self, setup: Setup, dataset: str, search: str) -> None:
        settings = for_data(setup.settings["search"][search], is_images=False)
        self.subject, split = setup.table_5_subject(dataset)
        self.encoder, self.model = self.subject.encoder, self.subject.latent_model
        rows = first_rows(split.test, setup.settings["counterfactual"]["max_rows"], settings.get("max_rows"))
        self.population = self.encoder.transform(split.test)
        self.before = self.population[: len(rows)]
        self.targets = 1 - self.model.predict(self.before)
        self.after = self.subject.encoded(
            searching.attempt(settings, self.subject.setup, rows, self.targets).answers
        )
        self.found = successes(self.model.predict, self.after, self.targets)

    def failures(self, aims: np.ndarray) -> str:
        """How many rows fail, and how many of those aim at a latent point outside their target class."""
        astray = (self.model.classify(aims) != self.targets)[~self.found]
        return f"{len(astray)} of {len(aims)} fail; {astray.sum()} of them aim outside it"


def failures(setup: Setup) -> Iterator[Check]:
    for dataset in ("adult", "clean1", "clean2", "madelon"):
        attempt = Attempt(setup, dataset, "gd")
        aims = attempt.model.class_means[attempt.targets]
        yield Check(f"GD on {dataset}, towards the target class", attempt.failures(aims))
    for dataset in ("adult", "credit", "clean1", "clean2"):
        attempt = Attempt(setup, dataset, "ils")
        landscape = attempt.subject.model.engine_.guide.predicted_regions
        wanted = attempt.targets[:, None] == np.arange(2)
        aims = landscape.nearest_centroids(attempt.model.project(attempt.before), wanted)
        yield Check(f"Algorithm 4 on {dataset}, towards the target class", attempt.failures(aims))


def nearest_answers(setup: Setup) -> Iterator[Check]:
    """A clock lets Growing Spheres finish only the rows whose answers are near."""
    for dataset in ("clean1", "clean2"):
        attempt, share = Attempt(setup, dataset, "gsg"), published.text(dataset, "gsg", "success")
        distances = np.sort(np.linalg.norm(attempt.after - attempt.before, axis=1)[attempt.found])
        nearest = distances[: round(float(share) * len(attempt.found))]
        yield Check(
            f"Growing Spheres on {dataset}: `d_dist` of the nearest {float(share):.0%} of the answers",
            f"{nearest.mean():.2f}; of all, {distances.mean():.2f}",
            published.text(dataset, "gsg", "d_dist"),
        )


def rounded_categories(setup: Setup) -> Iterator[Check]:
    """The authors' notebook for adult rounds the categories of these two searches' answers."""
    for search in ("gd", "gsg"):
        attempt = Attempt(setup, "adult", search)
        encoder, found = attempt.encoder, attempt.found
        rounded = encoder.encode(nearest_codes(attempt.after[found], encoder, in_range=False))
        changed = changed_columns(attempt.before[found], rounded, encoder)
        continuous = changed[:, ~encoder.gather("has_levels")].sum() / changed.sum()
        valid = successes(attempt.model.predict, rounded, attempt.targets[found]).mean()
        yield Check(
            f"{search} on adult, with the answers' categories rounded",
            f"`impl` {implausibility(rounded, attempt.population).mean():.2f}, `d_count` "
            f"{changed.mean():.2f}; {continuous:.0%} of the changes are continuous; {valid:.0%} are still "
            "in the target class",
            ", ".join(f"`{name}` {published.text('adult', search, name)}" for name in ("impl", "d_count")),
        )
