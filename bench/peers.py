"""The leanest wrappers that we can write round other people's models, on one thread."""

import cv2
import numpy as np
import onnxruntime


def _session(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _cut(frame, left, top, right, bottom, side):
    """Bilinear, with the edges repeated: the cheapest crop that OpenCV has."""
    across, down = (right - left) / side, (bottom - top) / side
    matrix = np.array([[across, 0, left], [0, down, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(frame, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)


class FsaNet:
    def __init__(self, folder):
        self.session = _session(folder / "fsanet-1x1-iter-688590.onnx")
        self.input = self.session.get_inputs()[0].name

    def __call__(self, frame, box):
        left, top, right, bottom = box
        across, down = 0.6 * (right - left), 0.6 * (bottom - top)
        crop = _cut(frame, left - across, top - down, right + across, bottom + down, 64)
        blob = cv2.dnn.blobFromImage(crop, 1 / 128, mean=(127.5,) * 3)
        return self.session.run(None, {self.input: blob})[0][0]


class Opentrack:
    def __init__(self, folder):
        self.session = _session(folder / "head-pose-0.4-small-int8.onnx")
        self.input = self.session.get_inputs()[0].name

    def __call__(self, frame, box):
        left, top, right, bottom = box
        half = 0.6 * max(right - left, bottom - top)
        x, y = (left + right) / 2, (top + bottom) / 2 - 0.2 * half
        crop = _cut(frame, x - half, y - half, x + half, y + half, 129)
        blob = cv2.dnn.blobFromImage(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), 1 / 255, mean=127.5)
        return self.session.run(["quat"], {self.input: blob})[0][0]


class YuNetAndFsaNet:
    """Detects on the frame halved, then takes each face's pose from the whole frame."""

    def __init__(self, folder, frame):
        self.size = frame.shape[1] // 2, frame.shape[0] // 2
        self.detector = cv2.FaceDetectorYN.create(
            str(folder / "yunet_s_640_640.onnx"), "", self.size, 0.8
        )
        self.pose = FsaNet(folder)

    def __call__(self, frame):
        _, faces = self.detector.detect(cv2.resize(frame, self.size))
        boxes = [] if faces is None else (2 * faces[:, :4]).tolist()
        return [self.pose(frame, (x, y, x + w, y + h)) for x, y, w, h in boxes]
