"""A low-pass filter for heads that opens as far as they really move.

Noise changes sign from frame to frame and movement does not, so the filter watches a short average
of how far the measurements lie from its output. It is a relative of the 1€ filter.
"""

from libc.math cimport M_PI, exp, sqrt

from .pose cimport Record
from .pose_network cimport NODES
from .rotation cimport make_rotation, matrix_to_angles

cdef enum:
    PLACES = 2 * NODES

cdef double LEAD_SECONDS = 0.08  # over which the lead of the measurements is averaged
# The leads that double the filter's speed. Two matrices differ by √2 times their angle.
cdef double TURN = 0.7 * sqrt(2) * M_PI / 180
cdef double SHIFT = 0.008  # of a face's size, at each node


cdef void approach(double* values, const double* goal, int count, double part) noexcept nogil:
    cdef int i
    for i in range(count):
        values[i] += part * (goal[i] - values[i])


cdef double squared_lead(
    double* lead, const double* values, const double* goal, int count, double part
) noexcept nogil:
    cdef double total = 0
    cdef int i
    for i in range(count):
        lead[i] += part * (goal[i] - values[i] - lead[i])
        total += lead[i] * lead[i]
    return total


cdef void blend(Record* head, const Record* goal, double turn, double shift) noexcept nogil:
    approach(head.rotation, goal.rotation, 9, turn)
    make_rotation(head.rotation)
    matrix_to_angles(head.rotation, head.angles)
    approach(head.box, goal.box, 4, shift)
    approach(head.nodes, goal.nodes, PLACES, shift)
    approach(head.position, goal.position, 3, shift)


cdef class Filter:
    cdef Record head
    cdef double turn_lead[9]
    cdef double shift_lead[PLACES]
    cdef double count

    cdef void step(self, Record* seen, double elapsed, double time_constant) noexcept:
        self.count += 1
        if self.count == 1:
            self.head = seen[0]
            return
        cdef Record* head = &self.head
        cdef double part = 1 - exp(-elapsed / LEAD_SECONDS), rate = elapsed / time_constant
        cdef double unit = SHIFT * (seen.box[2] - seen.box[0] + seen.box[3] - seen.box[1]) / 2
        cdef double turn = squared_lead(self.turn_lead, head.rotation, seen.rotation, 9, part)
        cdef double shift = squared_lead(self.shift_lead, head.nodes, seen.nodes, PLACES, part)
        turn = 1 - exp(-rate * (1 + turn / (TURN * TURN)))
        shift = 1 - exp(-rate * (1 + shift / (NODES * unit * unit + 1e-12)))
        # A young filter is a plain mean, so that its first measurement does not linger.
        blend(head, seen, max(turn, 1 / self.count), max(shift, 1 / self.count))
        head.confidence, head.uncertainty = seen.confidence, seen.uncertainty
        seen[0] = head[0]


cdef class Smoother:
    """A filter for each id in view. Time may run either way."""

    cdef dict filters
    cdef double time_constant, seconds

    def __cinit__(self, double time_constant):
        self.filters, self.time_constant = {}, time_constant

    def smooth(self, double[:, ::1] records not None, list ids not None, double seconds):
        """Smooth one frame's records in place."""
        if records.shape[0] != len(ids) or records.shape[1] * sizeof(double) != sizeof(Record):
            raise ValueError("these are not the records of those ids")
        cdef dict filters = {}
        cdef Filter each
        cdef Py_ssize_t i
        for i in range(records.shape[0]):
            filters[ids[i]] = each = self.filters.get(ids[i]) or Filter()
            each.step(<Record*>&records[i, 0], abs(seconds - self.seconds), self.time_constant)
        self.filters, self.seconds = filters, seconds


def meet_halfway(double[:, ::1] records not None, const double[:, ::1] others not None):
    """Move each record halfway to its counterpart."""
    if (
        (records.shape[0], records.shape[1]) != (others.shape[0], others.shape[1])
        or records.shape[1] * sizeof(double) != sizeof(Record)
    ):
        raise ValueError("these are not records of the same heads")
    cdef Py_ssize_t i
    for i in range(records.shape[0]):
        blend(<Record*>&records[i, 0], <const Record*>&others[i, 0], 0.5, 0.5)
