"""Poses for another detector's boxes, here scikit-image's: python other_detector.py PHOTO"""

import sys

from skimage import data, feature, io

import fastpose

cascade = feature.Cascade(data.lbp_frontal_face_cascade_filename())


def find_faces(image):
    faces = cascade.detect_multi_scale(image, 1.2, 1, (60, 60), image.shape[:2])
    return [(f["c"], f["r"], f["c"] + f["width"], f["r"] + f["height"]) for f in faces]


photo = io.imread(sys.argv[1])
heads = fastpose.estimate(photo, find_faces(photo))  # or fastpose.Estimator(detector=find_faces)
for head in heads[heads.confidence > 0.5]:  # the confidence weeds out the detector's mistakes
    print(f"{head.yaw:.1f} {head.pitch:.1f} {head.roll:.1f}")
