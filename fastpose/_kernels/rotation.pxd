# Matrices are nine doubles, row by row. Quaternions are x, y, z, w.

cdef void multiply(const double* left, const double* right, double* out) noexcept nogil
cdef void nearest_quaternion(const double* matrix, double* quaternion) noexcept nogil
cdef void quaternion_to_matrix(const double* quaternion, double* matrix) noexcept nogil
cdef void make_rotation(double* matrix) noexcept nogil
cdef void matrix_to_angles(const double* rotation, double* angles) noexcept nogil
cdef double twist_of(const double* rotation) noexcept nogil
