"""The correlation filter as a scikit-learn classifier."""

from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastpose.classifiers.base import PoseClassifier, all_or_nothing
from fastpose.classifiers.correlation.bank import FilterBank
from fastpose.classifiers.correlation.settings import Settings
from fastpose.classifiers.correlation.sums import Sums
from fastpose.classifiers.crops import Crops, as_crops
from fastpose.classifiers.labels import Labels, Step
from fastpose.io.model_file import ModelFile
from fastpose.parallel import thread_count
from fastpose.pixels import ImageLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUMMED_SETTINGS = ("shape", "channels", "margin", "mirror", "step")


class CorrelationFilterClassifier(PoseClassifier):
    """Classifies poses with one 2-D correlation filter a class, on local binary patterns.

    After Ziou et al., "Head Pose Classification Using a Bidimensional Correlation Filter" (2015).
    `CorrelationFilterClassifier(**PAPER_SETTINGS)` is the method as published.

    Args:
        shape: The height and width that crops are resized to.
        channels: "bits" filters the eight bit planes of the LBP image, and "codes" its codes.
        margin: How much brighter a neighbour must be to set its bit, in standard deviations of the
            crop's grey levels. Above 0, flat regions give no bits rather than noise.
        lambda1: The weight against responding to other classes.
        lambda2: The weight against a rough response.
        sigma: The width in pixels of the Gaussian peak to aim for; 0 is a Dirac peak.
        decision: What a class scores by: its plane's highest value ("peak"), the value at the
            origin ("origin"), or the peak-to-sidelobe ratio ("psr").
        max_shift: How many pixels from the origin a peak may be; None is anywhere.
        calibrate: Weigh all classes alike, however many crops they have, and offset their scores
            so that they compare fairly.
        mirror: Also train on mirror images, with pan negated.
        step: The grid in degrees to bin labels to, or one each for pan and tilt. None bins only
            continuous labels, at 15.
        threads: How many threads a large batch may use; None is one a core.
    """

    _kind = "correlation"
    _bank: FilterBank

    def __init__(
        self,
        *,
        shape: tuple[int, int] = (32, 32),
        channels: str = "bits",
        margin: float = 0.15,
        lambda1: float = 0.5,
        lambda2: float = 0.5,
        sigma: float = 1.25,
        decision: str = "peak",
        max_shift: float | None = None,
        calibrate: bool = True,
        mirror: bool = False,
        step: Step = None,
        threads: int | None = None,
    ) -> None:
        self.shape = shape
        self.channels = channels
        self.margin = margin
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.sigma = sigma
        self.decision = decision
        self.max_shift = max_shift
        self.calibrate = calibrate
        self.mirror = mirror
        self.step = step
        self.threads = threads

    @all_or_nothing
    def fit(self, X: Iterable[Any], y: ArrayLike) -> Self:
        """Train on crops of any size, labelled with (N, 2) pan and tilt, N angles or N names."""
        return self._fit_afresh(X, y, more_to_come=False)

    @all_or_nothing
    def partial_fit(self, X: Iterable[Any], y: ArrayLike, classes: object = None) -> Self:
        """Train on more crops, as if `fit` had had them all. Memory grows only with the classes.

        New classes may come at any time, so scikit-learn's `classes` is accepted but not needed.
        """
        if not self.__sklearn_is_fitted__():
            return self._fit_afresh(X, y, more_to_come=True)
        settings = self._checked_settings()
        for name in _SUMMED_SETTINGS:
            if not np.array_equal(getattr(self, name), self._fitted_parameters[name]):
                raise ValueError(f"{name} has changed since the earlier crops: call fit instead")
        earlier = self._bank.sums
        crops, labels, moved_to = self._continue_fit(X, y, earlier.counts)
        sums = self._sum_up(crops, labels, settings)
        sums.add_sums(earlier, moved_to)
        self._bank = FilterBank(sums, settings)
        return self

    def class_scores(self, X: Iterable[Any]) -> NDArray[np.float64]:
        """Return how well each class fits each crop by the decision rule, (N, K)."""
        self._check_fitted()
        crops, bank = as_crops(X), self._bank
        scores = np.empty((len(crops), len(self.classes_)))
        return bank.respond(crops, bank.scores, scores, self.threads)

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        """Return each crop's class, as a row of `classes_`."""
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Iterable[Any]) -> NDArray[np.float64]:
        """Return each crop's class probabilities, (N, K), taking all classes as equally common."""
        scores = self.class_scores(X)
        odds = np.exp((scores - scores.max(axis=1, keepdims=True)) / self._bank.temperature)
        return odds / odds.sum(axis=1, keepdims=True)

    def correlate(self, X: Iterable[Any]) -> NDArray[np.float32]:
        """Return the correlation planes, (N, K, *shape), with their origin at `shape // 2`."""
        self._check_fitted()
        crops, bank = as_crops(X), self._bank
        planes = np.empty((len(crops), len(self.classes_), *bank.settings.shape), np.float32)
        return bank.respond(
            crops, lambda batch: np.fft.fftshift(batch, (2, 3)), planes, self.threads
        )

    def peak_offsets(self, X: Iterable[Any]) -> NDArray[np.intp]:
        """Return how far right and down each face lies from its class's, in pixels of `shape`."""
        self._check_fitted()
        crops, bank = as_crops(X), self._bank
        offsets = np.empty((len(crops), 2), np.intp)
        return bank.respond(crops, bank.best_offsets, offsets, self.threads)

    @property
    def filters_(self) -> NDArray[np.float32]:
        """The filters, (K, 1 or 8, *shape), as templates that slide over the LBP planes."""
        self._check_fitted()
        return self._bank.templates()

    def plot(self, crop: ImageLike | None = None) -> "Figure":
        """Draw the filters and, given a crop, its correlation plane under each."""
        from fastpose.classifiers.correlation.plot import plot_filters

        filters = self.filters_
        if crop is None:
            return plot_filters(self.classes_, filters, None, None)
        best = int(self.class_scores([crop]).argmax())
        return plot_filters(self.classes_, filters, self.correlate([crop])[0], best)

    def _fit_afresh(self, X: Iterable[Any], y: ArrayLike, more_to_come: bool) -> Self:
        settings = self._checked_settings()
        crops, labels = self._start_fit(X, y, more_to_come)
        self._bank = FilterBank(self._sum_up(crops, labels, settings), settings)
        return self

    def _checked_settings(self) -> Settings:
        thread_count(self.threads)
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    def _sum_up(self, crops: Crops, labels: Labels, settings: Settings) -> Sums:
        sums = Sums.zeros(len(labels.classes), settings)
        sums.add_crops(crops, labels.indices[: len(crops)], settings)
        if self.mirror:
            mirrors = [crop[:, ::-1] for crop in crops]
            sums.add_crops(mirrors, labels.indices[len(crops) :], settings)
        return sums

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return self._bank.sums.arrays()

    def _restore(self, model_file: ModelFile) -> None:
        settings = self._checked_settings()
        self._bank = FilterBank(Sums.from_file(model_file, len(self.classes_), settings), settings)
