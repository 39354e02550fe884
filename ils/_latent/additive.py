"""Fits the built-in classifier: a curve for each column and, where it helps, a network on further axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ils._latent import logistic, network
from ils._latent.design import Features, Rows
from ils._latent.heads import Head
from ils._latent.logistic import Logistic
from ils._latent.network import Network
from ils._latent.stacking import Blend, Folds, Trial, best

# With fewer rows, cross-validation would choose by luck.
FEWEST_ROWS = 50
_FIXED_PLACE = 3
_LEAST_SHARE = 0.05
_MANY_CLASSES = 100  # past this, one prior is all that a fit can afford
_LEAST_GAIN, _LEAST_ERRORS = 0.02, 1.0
_ROWS_AN_INPUT = 500  # with so many a network finds the useful columns by itself
_SAMPLE = 2000


@dataclass(frozen=True)
class Fitted:
    """`axes` maps the features to the positions that `head` classifies.

    `held_out` are the positions of the rows that were cross-validated, and `scores` what they got then.
    """

    axes: np.ndarray
    head: Head
    held_out: np.ndarray
    scores: np.ndarray


class Learner:
    """`most_axes` bounds k. `tick` is called after each step of the work."""

    def __init__(
        self, rows: Rows, most_axes: int, is_tiny: bool, seed: int, tick: Callable[[], object]
    ) -> None:
        self._rows, self._most_axes, self._is_tiny = rows, most_axes, is_tiny
        self._seed, self._tick = seed, tick
        random = np.random.default_rng(seed)
        self._folds = Folds(rows, random, tick)
        self._sample = rows[random.permutation(len(rows))[:_SAMPLE]]

    def fit(self) -> Fitted:
        curves, trial = self._fixed_curves() if self._is_tiny else self._chosen_curves()
        directions = self._directions(curves)
        if directions.shape[1] > self._most_axes:
            return self._in_leading_directions(curves, trial)
        fitted = Fitted(
            curves.coefficients @ directions,
            Head(directions.T, curves.bias),
            self._folds.positions,
            trial.scores,
        )
        room = min(network.AXES, self._most_axes - directions.shape[1])
        has_pairs = len(np.unique(self._rows.features.column[self._rows.features.variance > 0])) > 1
        return self._with_network(fitted, room) if room > 1 and has_pairs and not self._is_tiny else fitted

    def _fixed_curves(self) -> tuple[Logistic, Trial]:
        shape = np.ones(len(self._rows.features))
        paths = (logistic.ridge_path(rows, shape) for rows in (self._rows, *self._folds.training))
        curves, *fits = (next(islice(path, _FIXED_PLACE, None)) for path in paths)
        return curves, Trial(fits, self._folds.scores(fits), _FIXED_PLACE)

    def _chosen_curves(self) -> tuple[Logistic, Trial]:
        """A blend of three priors: smooth curves, curves with a prior each, and straight lines."""
        folds, is_line = self._folds, self._rows.features.bend == 0

        def ridge(shape: np.ndarray) -> Trial:
            return best(folds.trials(logistic.ridge_path(rows, shape) for rows in folds.training), folds.loss)

        members = [smooth := ridge(np.ones(len(is_line)))]
        if self._rows.n_classes <= _MANY_CLASSES:
            paths = map(logistic.adaptive_path, folds.training, smooth.fits, strict=True)
            members.append(best(folds.trials(paths), folds.loss))
            if not is_line.all():
                members.append(ridge(is_line.astype(float)))
        blend = folds.blend([member.scores for member in members])
        # Each member costs a fit on all rows.
        kept = blend.shares >= _LEAST_SHARE * blend.shares.max()
        members = [member for member, is_kept in zip(members, kept, strict=True) if is_kept]
        blend = folds.blend([member.scores for member in members])
        final = []
        for start in (logistic.average(member.fits) for member in members):
            final.append(logistic.solve(self._rows, start.prior, start))
            self._tick()
        by_fold = [_blended(fits, blend) for fits in zip(*(member.fits for member in members), strict=True)]
        return _blended(final, blend), Trial(by_fold, blend.scores, 0)

    def _directions(self, curves: Logistic) -> np.ndarray:
        """Orthonormal directions of the scores, those along which the rows spread most first."""
        if self._rows.n_scores == 1:
            return np.ones((1, 1))
        # A change that all scores share changes no probability.
        coefficients = curves.coefficients - curves.coefficients.mean(axis=1, keepdims=True)
        _, lengths, spanned = np.linalg.svd(coefficients, full_matrices=False)
        spanned = spanned[: max(1, np.count_nonzero(lengths > lengths[0] * 1e-9))].T
        return spanned @ _principal(self._sample.times(coefficients @ spanned))

    def _in_leading_directions(self, curves: Logistic, trial: Trial) -> Fitted:
        """With too few axes for the classes, fit the head again in those that there are."""

        def reduced(fit: Logistic, *tables: Rows) -> tuple[np.ndarray, Logistic]:
            directions = self._directions(fit)[:, : self._most_axes]
            axes = fit.coefficients @ directions
            head = replace(fit, coefficients=directions.T, prior=np.full(axes.shape[1], 10.0))
            for rows in tables:
                latent = rows.times(axes)
                features = Features.plain(latent.var(axis=0, dtype=float))
                head = logistic.solve(replace(rows, matrix=latent, features=features), head.prior, head)
                self._tick()
            return axes, head

        folds = self._folds
        pairs = map(reduced, trial.fits, folds.training, strict=True)
        scores = folds.scores([replace(own, coefficients=axes @ own.coefficients) for axes, own in pairs])
        # A fold can afford the many steps that all the rows of a large table cannot.
        axes, head = reduced(curves, folds.training[0], self._rows)
        if not self._is_tiny:
            blend = folds.blend([scores])
            head, scores = _blended([head], blend), blend.scores
        return Fitted(axes, Head(head.coefficients, head.bias), folds.positions, scores)

    def _with_network(self, curves: Fitted, room: int) -> Fitted:
        """Add a network if the held-out rows show a clear gain. The curves alone are easier to read."""
        folds, bias = self._folds, logistic.base_rates(self._rows).bias

        def blend(trial: Trial) -> Blend:
            return folds.blend([curves.scores, trial.scores])

        def train(inputs: Callable[[Rows], np.ndarray]) -> Trial:
            paths = (network.training_path(r, inputs(r), room, bias, self._seed) for r in folds.training)
            return best(folds.trials(paths), lambda trial: blend(trial).loss, patience=2, gain=_LEAST_GAIN)

        tried = [(train(inputs), inputs) for inputs in self._ways_to_choose_inputs()]
        trial, inputs = min(tried, key=lambda pair: blend(pair[0]).loss)
        mixed, alone = blend(trial), folds.blend([curves.scores])
        gains = (alone.losses - mixed.losses) * folds.weights / folds.weights.mean()
        if gains.mean() <= max(_LEAST_GAIN * alone.loss, _LEAST_ERRORS * gains.std() / np.sqrt(len(gains))):
            return curves
        if len(self._rows) > 10 * _SAMPLE and len(folds.training[0]) > 0.7 * len(self._rows):
            final = trial.fits[0]  # a fifth more rows would gain little
        else:
            path = network.training_path(self._rows, inputs(self._rows), room, bias, self._seed)
            for final in islice(path, trial.place + 1):  # noqa: B007
                self._tick()
        return self._joined(curves, final, mixed)

    def _ways_to_choose_inputs(self) -> list[Callable[[Rows], np.ndarray]]:
        def screened(rows: Rows) -> np.ndarray:
            return network.screened_inputs(rows, self._seed)

        every = network.every_input(self._rows)
        lines = np.count_nonzero(every & (self._rows.features.bend == 0))
        may_drown = lines > 4 and len(self._rows) < _ROWS_AN_INPUT * lines
        if may_drown and screened(self._folds.training[0]).sum() < every.sum() / 2:
            return [network.every_input, screened]
        return [network.every_input]

    def _joined(self, curves: Fitted, net: Network, blend: Blend) -> Fitted:
        """One space for both. Along each of the network's axes, a unit moves the scores by about one."""
        layers = [(weights.astype(float), bias.astype(float)) for weights, bias in net.layers]
        layers[-1] = layers[-1][0] * blend.shares[1], layers[-1][1] * blend.shares[1]
        latent, n_scores = net.positions(self._sample).astype(float), self._rows.n_scores
        probe = Head(np.zeros((latent.shape[1], n_scores)), np.zeros(n_scores), layers)
        slopes = probe.gradients(latent, np.random.default_rng(0).choice([-1, 1], (len(latent), n_scores)))
        squares, directions = np.linalg.eigh(slopes.T @ slopes / len(slopes))
        turn = directions * np.sqrt(np.maximum(squares, squares.max() * 1e-8 or 1))
        turn = turn @ _principal(latent @ turn)
        further = np.zeros((len(curves.axes), len(turn)))
        further[net.inputs] = net.axes @ turn

        first, weights = curves.axes * blend.shares[0], curves.head.weights
        if not first.any():
            first, weights = first[:, :0], weights[:0]
        entry = np.pad(np.linalg.solve(turn, layers[0][0]), ((len(weights), 0), (0, 0)))
        head = Head(
            np.pad(weights, ((0, len(turn)), (0, 0))),
            curves.head.bias * blend.shares[0] + blend.bias,
            [(entry, layers[0][1]), *layers[1:]],
        )
        return Fitted(np.hstack([first, further]), head, curves.held_out, blend.scores)


def _blended(fits: Sequence[Logistic], blend: Blend) -> Logistic:
    """A weighted sum of additive scores is additive too."""
    coefficients = np.tensordot(blend.shares, [fit.coefficients for fit in fits], 1)
    return replace(
        fits[0], coefficients=coefficients, bias=blend.shares @ [fit.bias for fit in fits] + blend.bias
    )


def _principal(points: np.ndarray) -> np.ndarray:
    """The rotation to the principal axes, the longest first, with signs that do not depend on the machine."""
    centred = points - points.mean(axis=0, dtype=float)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])
