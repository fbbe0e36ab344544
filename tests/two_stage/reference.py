"""The two-stage method in vectorised NumPy, SciPy and OpenCV: the tests' oracle, bench's peer."""

import cv2
import numpy as np
from scipy import fft

WAVELENGTHS = 4 * 2 ** (np.arange(5) / 2)
REACH = 20  # of the widest wavelet


def wavelet_factors(wavelength):
    """The envelope, and each orientation's complex row and column filters."""
    radius = int(np.ceil(1.25 * wavelength - 1e-9))
    offsets = np.arange(-radius, radius + 1)
    envelope = np.exp(-2 * (offsets / wavelength) ** 2)
    envelope /= envelope.sum()
    angles = np.arange(8)[:, None] * np.pi / 8
    phases = 2j * np.pi / wavelength * offsets
    return envelope, *(envelope * np.exp(phases * part(angles)) for part in (np.cos, np.sin))


def wavelets():
    for envelope, rows, columns in map(wavelet_factors, WAVELENGTHS):
        for row, column in zip(rows, columns, strict=True):
            wave = np.outer(column, row)
            yield wave - np.outer(envelope, envelope) * wave.sum()


def fft_bank(shape, stride):
    """A function from a float32 image to its (40, rows, columns) magnitudes."""
    size = [stride * fft.next_fast_len(-(-(side + 2 * REACH) // stride)) for side in shape]
    spectra = []
    for wavelet in wavelets():
        start = REACH + len(wavelet) // 2
        spectra.append(fft.fft2(np.roll(_corner(wavelet, size), (-start, -start), (0, 1))))
    spectra = np.array(spectra, np.complex64) / stride**2
    rows, columns = (-(-side // stride) for side in shape)

    def transform(image):
        padded = cv2.copyMakeBorder(image, *[REACH] * 4, cv2.BORDER_REPLICATE)
        products = spectra * fft.fft2(padded, size)
        if stride == 2:  # folding a spectrum skips every other pixel
            products = np.add(*np.split(np.add(*np.split(products, 2, 1)), 2, 2))
        return np.abs(fft.ifft2(products, overwrite_x=True)[:, :rows, :columns])

    return transform


def _corner(wavelet, size):
    return np.pad(wavelet, [(0, side - len(wavelet)) for side in size])


def tents(count, cells):
    centres = (np.arange(cells) + 0.5) * count / cells - 0.5
    weights = np.array(
        [np.interp(range(count), centre + np.array([-1, 0, 1]) * count / cells, [0, 1, 0])
         for centre in centres]
    )  # fmt: skip
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def unit_jets(magnitudes):
    """(rows, columns, 40) jets of length 127, as whole numbers."""
    jets = magnitudes.transpose(1, 2, 0)
    return np.rint(jets * (127 / np.sqrt((jets**2).sum(axis=2, keepdims=True))))


class Reference:
    """Predicts with a trained model's arrays."""

    def __init__(self, model):
        self.model, self.settings = model, model._stages.settings
        arrays = model._stages.arrays()
        for name in ("weights", "basis", "jets"):
            if name in arrays:
                arrays[name] = arrays[name].astype(np.float32)
        vars(self).update(arrays)
        self.basis_squares = (self.basis**2).sum(axis=2)
        self.transform = fft_bank(self.settings.shape, 2)
        self.down, self.across = (
            tents(-(-side // 2), cells)
            for side, cells in zip(self.settings.shape, (8, 7), strict=True)
        )

    def magnitudes(self, crop):
        size = self.settings.shape[::-1]
        return self.transform(cv2.resize(np.float32(crop), size, interpolation=cv2.INTER_AREA))

    def features(self, magnitudes):
        lengths = np.sqrt((magnitudes**2).sum(axis=0))
        pooled = (
            self.down @ (magnitudes / (lengths + 0.15 * lengths.mean())) @ self.across.T
        ).reshape(5, 8, 8, 7)
        roots = np.sqrt(pooled.transpose(0, 3, 2, 1).reshape(5, -1))
        return np.rint(50 * roots / np.sqrt((roots**2).mean(axis=1, keepdims=True))).clip(0, 127)

    def stage_1(self, features):
        """The reduced features, the familiarity, and distances (parts, bands, classes)."""
        sums = (self.weights @ features.reshape(len(self.weights), -1, 1))[..., 0]
        inputs = reduced = np.rint(sums * self.scales + self.biases).clip(0, 127) - 64
        familiarity = 0
        if self.basis.size:
            squares = self.basis_squares - 2 * (self.basis @ reduced[..., None])[..., 0]
            inputs = np.exp2(-self.rates[:, None] * (squares + (reduced**2).sum(1, keepdims=True)))
            familiarity = inputs.max(axis=1).mean()
        if self.settings.dimensions is None:
            centre = self.prototypes.mean(axis=2, keepdims=True)
            point = (inputs[:, None] @ self.projections).transpose(0, 2, 1) - centre
            means = self.prototypes - centre
            dots, own, others = (
                product.cumsum(axis=1)[:, self.band_ends - 1] + 0.02
                for product in (point * means, point**2, means**2)
            )
            return reduced, familiarity, np.sqrt(abs(2 - 2 * dots / np.sqrt(own * others)))
        squares = _squares(inputs, self.projections, self.prototypes).cumsum(axis=1)
        return reduced, familiarity, np.sqrt(squares[:, self.band_ends - 1])

    def match(self, magnitudes, poses):
        """Eq. 13 for each pose, and its nodes on the lattice."""
        search = self.settings.search // 2
        shifts = np.arange(-search, search + 1)
        lattice = unit_jets(magnitudes)
        visible = self.visible[poses]
        places = np.zeros((*visible.shape, 2), int)
        around = np.zeros((*visible.shape, 3, 3), np.float32)
        for slot, pose in enumerate(poses):
            (members, count), shown = self.counts[pose], visible[slot]
            geometries = self.geometries[pose, :count][:, shown].astype(int)
            corners = geometries.min(axis=0) - search - 1
            inside = geometries - corners
            width, height = inside.max(axis=(0, 1)) + search + 2
            rows = (corners[:, 1:] + np.arange(height)).clip(0, lattice.shape[0] - 1)
            columns = (corners[:, :1] + np.arange(width)).clip(0, lattice.shape[1] - 1)
            windows = lattice[rows[:, :, None], columns[:, None]].reshape(len(rows), -1, 40)
            products = self.jets[pose, shown, :members] @ windows.transpose(0, 2, 1)
            maps = products.max(axis=1).reshape(-1, height, width)

            nodes, side = np.arange(len(rows)), len(shifts)
            views = np.lib.stride_tricks.sliding_window_view(maps, (side, side), (1, 2))
            totals = views[nodes, inside[..., 1] - search, inside[..., 0] - search].sum(axis=1)
            best, y, x = np.unravel_index(totals.argmax(), totals.shape)
            at = inside[best] + (shifts[x], shifts[y])
            views = np.lib.stride_tricks.sliding_window_view(maps, (3, 3), (1, 2))
            around[slot, shown] = views[nodes, at[:, 1] - 1, at[:, 0] - 1] / (len(rows) * 127**2)
            places[slot, shown] = at + corners
        scores, moves = self._adjust(around.reshape(*visible.shape, 9), places, self.edges[poses])
        return scores, np.where(visible[..., None], places + moves, np.nan)

    def _adjust(self, around, places, edges):
        order = [4, 0, 1, 2, 3, 5, 6, 7, 8]  # staying put wins a tie
        steps = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)])[order]
        stretches = ((steps[:, None] - steps) ** 2).sum(axis=2)
        lengths = np.maximum(((places[:, :, None] - places[:, None]) ** 2).sum(axis=3), 4)
        springs = 2 * self.settings.stiffness * edges / lengths
        springs /= np.maximum(edges.sum(axis=(1, 2), keepdims=True), 1)
        around, chosen = around[..., order], np.zeros(places.shape[:2], int)
        for node in range(places.shape[1]):
            costs = (springs[:, node, None] @ stretches[chosen])[:, 0]
            chosen[:, node] = (around[:, node] - costs).argmax(axis=1)
        strain = (springs * stretches[chosen[:, :, None], chosen[:, None]]).sum(axis=(1, 2)) / 2
        return np.take_along_axis(around, chosen[..., None], 2).sum((1, 2)) - strain, steps[chosen]

    def classify(self, crop):
        """Stage 1's class, its candidates, their scores and their stage 2 similarities."""
        magnitudes = self.magnitudes(crop)
        reduced, familiarity, distances = self.stage_1(self.features(magnitudes))
        known = np.interp(familiarity, self.ramp, (0, 1))
        mix = np.array([1 - known, known])
        coarse = elect(mix @ self.coarse_weights @ distances)
        poses = self.neighbours[coarse][self.neighbours[coarse] >= 0]
        if self.settings.refine == "graph":
            similarities = self.match(magnitudes, poses)[0]
        elif self.settings.refine == "mda":
            local = self.local_projections[coarse], self.local_prototypes[coarse]
            gaps = np.sqrt(_squares(reduced, *local).sum(axis=1))[:, : len(poses)]
            means, winner = gaps.mean(axis=0), elect(gaps)
            similarities = -np.maximum(means, means[winner] + 1e-3)
            similarities[winner] = -means[winner]
        else:
            poses, similarities = poses[:1], np.zeros(1)
        weights = mix @ self.final_weights
        first = weights[:-1] @ distances.mean(axis=0)[:, poses] if self.settings.blend else 0
        return coarse, poses, weights[-1] * similarities - first, similarities

    def predict(self, crop):
        _, poses, scores, _ = self.classify(crop)
        return self.model.classes_[poses[scores.argmax()]]


def _squares(inputs, projections, prototypes):
    return ((inputs[:, None] @ projections).transpose(0, 2, 1) - prototypes) ** 2


def elect(distances):
    """The class with most parts' votes, and of those the nearest overall."""
    votes = np.bincount(distances.argmin(axis=1), minlength=distances.shape[1])
    return np.lexsort((distances.sum(axis=0), -votes))[0]
