"""The window of `fastpose track --preview`."""

import subprocess
import sys

import cv2

from fastpose.pixels import Pixels

_TITLE = "fastpose: c recenters, q quits"
_ESCAPE = 27


def check_display() -> None:
    """Try a window in another process: without a display, OpenCV's toolkit aborts the caller's."""
    trial = [sys.executable, "-P", "-c", "import cv2; cv2.namedWindow('fastpose')"]
    if subprocess.run(trial, capture_output=True, check=False).returncode:
        raise OSError(
            "--preview cannot open a window: there is no display, or OpenCV is a headless build. "
            "--draw writes the same pictures to a file"
        )


class Preview:
    def __init__(self) -> None:
        self._has_appeared = False

    def show(self, picture: Pixels) -> str:
        """Show a BGR picture, and return the key pressed, if any. Closing the window is "q"."""
        cv2.imshow(_TITLE, picture)
        key = cv2.waitKey(1)
        try:
            is_visible = cv2.getWindowProperty(_TITLE, cv2.WND_PROP_VISIBLE) >= 1
        except cv2.error:  # some toolkits forget a window as it closes
            is_visible = False
        if key == _ESCAPE or (self._has_appeared and not is_visible):
            return "q"
        self._has_appeared = is_visible
        return chr(key & 0xFF).lower() if key > 0 else ""

    def close(self) -> None:
        cv2.destroyAllWindows()
