"""Conversions between rotation matrices, quaternions and angles."""

from libc.math cimport M_PI, atan2, sqrt
from libc.string cimport memcpy

import numpy as np


cdef void multiply(const double* left, const double* right, double* out) noexcept nogil:
    """`out` may be either factor."""
    cdef double product[9]
    cdef int i, j
    for i in range(3):
        for j in range(3):
            product[3 * i + j] = (
                left[3 * i] * right[j] + left[3 * i + 1] * right[3 + j]
                + left[3 * i + 2] * right[6 + j]
            )
    memcpy(out, product, sizeof(product))


cdef void nearest_quaternion(const double* m, double* quaternion) noexcept nogil:
    """The rotation nearest to any matrix, with w >= 0: the top eigenvector of Davenport's matrix.

    Near a rotation the other eigenvalues are close to zero, so a few squarings isolate it.
    """
    cdef double size = 0
    cdef int i, j, best = 3
    for i in range(9):
        size += m[i] * m[i]
    size = sqrt(size / 3) + 1e-30
    cdef double[16] k = [
        size + m[0] - m[4] - m[8], m[1] + m[3], m[2] + m[6], m[7] - m[5],
        m[1] + m[3], size - m[0] + m[4] - m[8], m[5] + m[7], m[2] - m[6],
        m[2] + m[6], m[5] + m[7], size - m[0] - m[4] + m[8], m[3] - m[1],
        m[7] - m[5], m[2] - m[6], m[3] - m[1], size + m[0] + m[4] + m[8],
    ]
    cdef double square[16]
    for i in range(16):
        k[i] *= 0.25 / size
    for _ in range(5):
        for i in range(4):
            for j in range(4):
                square[4 * i + j] = (
                    k[4 * i] * k[j] + k[4 * i + 1] * k[4 + j]
                    + k[4 * i + 2] * k[8 + j] + k[4 * i + 3] * k[12 + j]
                )
        memcpy(k, square, sizeof(square))
    for i in range(3):
        if k[5 * i] > k[5 * best]:
            best = i
    cdef const double* row = &k[4 * best]
    size = sqrt(row[0] * row[0] + row[1] * row[1] + row[2] * row[2] + row[3] * row[3])
    for i in range(4):
        quaternion[i] = row[i] / (size if row[3] >= 0 else -size)


cdef void quaternion_to_matrix(const double* quaternion, double* matrix) noexcept nogil:
    cdef double x = quaternion[0], y = quaternion[1], z = quaternion[2], w = quaternion[3]
    matrix[:9] = [
        1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w),
        2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w),
        2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y),
    ]


cdef void make_rotation(double* matrix) noexcept nogil:
    cdef double quaternion[4]
    nearest_quaternion(matrix, quaternion)
    quaternion_to_matrix(quaternion, matrix)


cdef void matrix_to_angles(const double* r, double* angles) noexcept nogil:
    """Yaw, pitch and roll in degrees. At full profile, where they are one, roll is zero."""
    cdef double cos_yaw = sqrt(r[0] * r[0] + r[1] * r[1])
    angles[0] = atan2(r[2], cos_yaw) * (180 / M_PI)
    angles[1] = (atan2(r[5], r[8]) if cos_yaw > 1e-9 else atan2(-r[7], r[4])) * (180 / M_PI)
    angles[2] = atan2(-r[1], r[0]) * (180 / M_PI) if cos_yaw > 1e-9 else 0


cdef double twist_of(const double* r) noexcept nogil:
    """How far, in radians, a head is turned within the image. Unlike roll, it holds in profile."""
    return atan2(r[3] - r[1], r[0] + r[4])


def angles_of(rotations):
    """Yaw, pitch and roll (N, 3) of rotations (N, 3, 3)."""
    cdef const double[:, ::1] matrices = np.ascontiguousarray(rotations, float).reshape(-1, 9)
    cdef double[:, ::1] angles = np.empty((matrices.shape[0], 3))
    cdef Py_ssize_t i
    for i in range(matrices.shape[0]):
        matrix_to_angles(&matrices[i, 0], &angles[i, 0])
    return angles.base


def quaternions_of(rotations):
    """Quaternions (N, 4) of the rotations nearest to matrices (N, 3, 3)."""
    cdef const double[:, ::1] matrices = np.ascontiguousarray(rotations, float).reshape(-1, 9)
    cdef double[:, ::1] quaternions = np.empty((matrices.shape[0], 4))
    cdef Py_ssize_t i
    for i in range(matrices.shape[0]):
        nearest_quaternion(&matrices[i, 0], &quaternions[i, 0])
    return quaternions.base
