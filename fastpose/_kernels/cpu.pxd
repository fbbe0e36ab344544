from libc.stdlib cimport malloc


cdef extern from "dispatch.h":
    enum:
        LANES

# Indexes every routine's table: `routine[target](...)`.
cdef int target


cdef inline Py_ssize_t whole_vectors(Py_ssize_t count) noexcept nogil:
    return (count + LANES - 1) // LANES * LANES


cdef inline void* allocate_aligned(size_t size, void** to_free) noexcept nogil:
    """Memory that starts on a cache line, or NULL. Free `to_free`, not the result."""
    to_free[0] = malloc(size + 63)
    return <void*>((<size_t>to_free[0] + 63) & ~<size_t>63)
