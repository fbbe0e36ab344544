"""Read a video with OpenCV and print each head's pose: python opencv_loop.py VIDEO"""

import sys

import cv2

import fastpose

video, estimator = cv2.VideoCapture(sys.argv[1]), fastpose.Estimator()
if not video.isOpened():
    sys.exit(f"cannot open {sys.argv[1]}")
while (frame := video.read()[1]) is not None:  # BGR needs no conversion
    seconds = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
    for head in estimator.estimate(frame):
        print(f"{seconds:.3f} {head.yaw:.1f} {head.pitch:.1f} {head.roll:.1f}")
