"""Tracks: where each head is heading, what it looks like, and whether a sighting is of it."""

from libc.math cimport INFINITY, M_PI, cos, exp, log, sqrt

from .pose cimport PoseModel, Record, new_records
from .pose_network cimport NODES
from .resample cimport Pixels, Region, resample, view_pixels

cdef enum:
    SIDE = 16  # of a thumbnail
    AREA = SIDE * SIDE

# Distances are in face sizes, and a likeness is the correlation of two thumbnails.
cdef double SAME_FACE = 0.5, CROWDED = 1.2, REACH = 2
cdef double UNBROKEN = 0.5  # a fit that looks less like the last frame's is of something else
cdef double FAMILIAR = 0.7, UNMISTAKABLE = 0.9
cdef double LIKENESS_WEIGHT = 4  # face sizes of distance that a whole unit of likeness is worth
cdef double MAX_LOG_GROWTH = 0.6
cdef double LEAST_PIXELS = 6
cdef double JERK = 8 * M_PI / 180  # between one frame and the next
cdef double VELOCITY_SECONDS = 0.15, LOOKS_SECONDS = 0.4, COAST_SECONDS = 1, AIM_SECONDS = 0.1
cdef double LEAST_AGE = 0.03  # frames that come in a burst would otherwise give a wild speed


cdef inline double length(double x, double y) noexcept nogil:
    return sqrt(x * x + y * y)  # hypot would tie the wheel to a recent glibc


cdef double dot(const float* a, const float* b) noexcept nogil:
    cdef float[SIDE] sums = [0] * 16
    cdef int row, column
    for row in range(SIDE):
        for column in range(SIDE):
            sums[column] += a[SIDE * row + column] * b[SIDE * row + column]
    for column in range(1, SIDE):
        sums[0] += sums[column]
    return sums[0]


cdef void normalise(float* thumbnail) noexcept nogil:
    cdef float mean = 0
    cdef int i
    for i in range(AREA):
        mean += thumbnail[i]
    for i in range(AREA):
        thumbnail[i] -= mean / AREA
    cdef float gain = 1 / sqrt(dot(thumbnail, thumbnail) + 1e-9)
    for i in range(AREA):
        thumbnail[i] *= gain


cdef class Sighting:
    """A head in one frame."""

    cdef Record head
    cdef float thumbnail[AREA]
    cdef readonly double x, y, size, confidence

    cdef double distance(self, Sighting other) noexcept:
        return length(self.x - other.x, self.y - other.y) / max(self.size, other.size)

    cdef int take_thumbnail(self, Pixels image) except -1:
        cdef double half = self.size / 2
        # Two of the image's rows for each of the thumbnail's are plenty.
        cdef int step = <int>max(min(half / SIDE, <double>image.height), 1.0)
        image.height //= step
        image.row_stride *= step
        cdef Region region = Region(
            self.x - half, (self.y - half) / step, self.x + half, (self.y + half) / step
        )
        resample(&image, region, self.thumbnail, SIDE, SIDE, SIDE)
        normalise(self.thumbnail)
        return 0

    def is_among(self, list tracks):
        """Whether one of these tracks is on this face already."""
        cdef Track track
        for track in tracks:
            if self.distance(track.last) < SAME_FACE:
                return True
        return False


cdef class Track:
    cdef readonly long long id
    cdef readonly Sighting last
    cdef public double lost_at
    cdef double seen_at, age, size, velocity_x, velocity_y
    cdef float looks[AREA]

    def __cinit__(self, long long id, Sighting first not None, double seconds):
        self.id, self.last, self.seen_at = id, first, seconds
        self.size, self.looks = first.size, first.thumbnail

    cdef double stray(self, Sighting seen, double seconds) noexcept:
        """How far a sighting is from where the head would be after moving on for `seconds`."""
        return length(
            seen.x - self.last.x - self.velocity_x * seconds,
            seen.y - self.last.y - self.velocity_y * seconds,
        ) / self.size

    cdef double mismatch(self, Sighting seen, double seconds) noexcept:
        return (
            min(self.stray(seen, min(seconds - self.seen_at, COAST_SECONDS)), REACH)
            + abs(log(seen.size / self.size))
            + LIKENESS_WEIGHT * (1 - dot(self.looks, seen.thumbnail))
        )

    def cost_of_return(self, Sighting seen not None, double seconds, bint is_surely_a_face):
        """How badly a sighting suits this lost head: infinite if it cannot be the same one."""
        cdef double likeness = dot(self.looks, seen.thumbnail)
        cdef double coasted = min(seconds - self.seen_at, COAST_SECONDS)
        cdef bint is_near = (
            min(self.stray(seen, 0), self.stray(seen, coasted / 2), self.stray(seen, coasted))
            < REACH and abs(log(seen.size / self.size)) < MAX_LOG_GROWTH
        )
        if likeness > UNMISTAKABLE or is_near and (is_surely_a_face or likeness > FAMILIAR):
            return self.mismatch(seen, seconds)
        return INFINITY

    def resume(self, Sighting seen not None, double seconds):
        """Carry on from a sighting that a search made."""
        self.last, self.seen_at = seen, seconds

    cdef void learn(self, Sighting seen, double seconds) noexcept:
        cdef double elapsed = seconds - self.seen_at
        if elapsed <= 0:
            return
        self.age += elapsed
        cdef double part = max(
            1 - exp(-elapsed / VELOCITY_SECONDS), elapsed / max(self.age, LEAST_AGE)
        )
        self.velocity_x += part * ((seen.x - self.last.x) / elapsed - self.velocity_x)
        self.velocity_y += part * ((seen.y - self.last.y) / elapsed - self.velocity_y)
        cdef float share = 1 - exp(-elapsed / LOOKS_SECONDS)
        cdef int i
        self.size += share * (seen.size - self.size)
        for i in range(AREA):
            self.looks[i] += share * (seen.thumbnail[i] - self.looks[i])
        normalise(self.looks)


def sightings_of(pixels, const double[:, ::1] records not None):
    """A sighting for each record."""
    if records.shape[1] * sizeof(double) != sizeof(Record):
        raise ValueError("these are not records of heads")
    cdef Pixels image
    cdef Sighting seen
    cdef double* box
    cdef Py_ssize_t i
    cdef list sightings = []
    view_pixels(pixels, &image)
    for i in range(records.shape[0]):
        seen = Sighting.__new__(Sighting)
        seen.head = (<const Record*>&records[i, 0])[0]
        box = seen.head.box
        seen.x, seen.y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        seen.size = max((box[2] - box[0] + box[3] - box[1]) / 2, 1.0)
        seen.confidence = seen.head.confidence
        seen.take_thumbnail(image)
        sightings.append(seen)
    return sightings


def records_of(list tracks not None, double ahead_to=-INFINITY):
    """The tracks' last records, with their nodes moved on to the time `ahead_to` if it is given."""
    cdef double[:, ::1] records = new_records(len(tracks))
    cdef Record* head
    cdef Track track
    cdef double seconds
    cdef Py_ssize_t i, node
    for i in range(records.shape[0]):
        track, head = <Track?>tracks[i], <Record*>&records[i, 0]
        head[0] = track.last.head
        seconds = min(max(ahead_to - track.seen_at, 0.0), AIM_SECONDS)
        for node in range(NODES):
            head.nodes[2 * node] += track.velocity_x * seconds
            head.nodes[2 * node + 1] += track.velocity_y * seconds
    return records.base


cdef refit(PoseModel model, pixels, intrinsics, list tracks, double seconds):
    """The tracks' records in a new frame.

    A crop that was cut for another pose pulls the answer towards it, so a jerk gets a second fit.
    """
    records = model.follow(pixels, intrinsics, records_of(tracks, seconds))
    cdef const double[:, ::1] rows = records
    cdef const Record* head
    cdef Track track
    cdef double trace
    cdef Py_ssize_t i, j
    for i in range(rows.shape[0]):
        track, head, trace = tracks[i], <const Record*>&rows[i, 0], 0
        for j in range(9):
            trace += head.rotation[j] * track.last.head.rotation[j]
        if trace < 1 + 2 * cos(JERK):
            records[i] = model.follow(pixels, intrinsics, records[i : i + 1])[0]
    return records


def follow(
    PoseModel model not None, pixels, intrinsics, list tracks not None, double seconds,
    double least_confidence, double left, double top, double right, double bottom,
):
    """Move the tracks on to a new frame, and return those whose heads are still in the bounds."""
    cdef list fits = sightings_of(pixels, refit(model, pixels, intrinsics, tracks, seconds))
    cdef list held = [], kept = []
    cdef Track track, rival
    cdef Sighting seen, other
    cdef double distance
    cdef bint is_crowded
    for track, seen in zip(tracks, fits):
        if (
            seen.confidence >= least_confidence and seen.size >= LEAST_PIXELS
            and left <= seen.x <= right and top <= seen.y <= bottom
            and dot(seen.thumbnail, track.last.thumbnail) > UNBROKEN
        ):
            held.append((track.mismatch(seen, seconds), track.id, track, seen))

    # When one head passes behind another, both fits land on the front one: the best match has it.
    held.sort()
    for _, _, track, seen in held:
        is_crowded = False
        for _, _, rival, other in held:
            distance = INFINITY if rival is track else seen.distance(other)
            if distance < SAME_FACE and rival.last is other:
                break
            is_crowded |= distance < CROWDED
        else:
            # Another face so close pulls at the fit and shows in the thumbnail.
            if not is_crowded:
                track.learn(seen, seconds)
            track.last, track.seen_at = seen, seconds
    for track, seen in zip(tracks, fits):
        if track.last is seen:
            kept.append(track)
    return kept
