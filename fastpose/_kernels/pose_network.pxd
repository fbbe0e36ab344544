from libc.stdint cimport int32_t, uint8_t

from .gabor cimport GaborBank
from .layers cimport Weights

cdef enum:
    SIDE = 64  # of a crop
    NODES = 25
    HIDDEN = 160
    STAGES = 2
    NODE_CHANNELS = 160  # a jet, a cell and a point of the lattice
    NODE_WIDTH = 16

    # An estimate: a 3 x 3 matrix, the nodes from -1 to 1 across the crop, and two scores.
    POSITIONS = 9
    FACE_LOGIT = 59
    LOG_ERROR = 60
    OUTPUTS = 64


cdef struct Workspace:
    # Each size is a multiple of 64 bytes, so every member starts on a cache line.
    float crop[SIDE * SIDE]
    float half[32 * 32]
    float quarter[16 * 16]
    float gabor[9024]
    int32_t extras[2 * 32 * 32]
    uint8_t jets[32 * 32 * 32]
    uint8_t cells[18 * 18 * 64]
    uint8_t lattice[10 * 10 * 64]
    uint8_t summary[4 * 4 * 64]
    float estimate[OUTPUTS]
    uint8_t at_nodes[NODES * NODE_CHANNELS + 32]
    uint8_t mixed[HIDDEN + 32]
    # What a fine stage reads, in one run.
    uint8_t node_features[NODES * NODE_WIDTH]
    uint8_t hidden[HIDDEN]
    uint8_t known[OUTPUTS]


cdef struct Refinement:
    Weights nodes, mix, hidden, read


cdef class PoseNetwork:
    cdef list arrays
    cdef GaborBank bank
    cdef Weights cells, lattice, summary, hidden, read
    cdef Refinement fine[STAGES]

    cdef void run(self, Workspace* work) noexcept nogil
    cdef void make_jets(self, Workspace* work, uint8_t* cells, int row_stride) noexcept nogil
