"""Poses sent to opentrack's "UDP over network" input."""

import math
import socket
import struct

from fastpose.estimation.heads import Head


def packet_of(head: Head) -> bytes:
    """Right, up and away in cm, then the angles of Ry(yaw)·Rx(−pitch)·Rz(roll) in degrees."""
    if head.position is None:
        raise ValueError("opentrack's packets need heads from an estimator with a camera")
    right, down, away = head.position / 10
    roll = math.degrees(math.atan2(head.rotation[1, 0], head.rotation[1, 1]))
    return struct.pack("<6d", right, -down, away, head.pan, head.tilt, roll)


class OpentrackSender:
    """Sends one datagram a pose, whether or not opentrack is listening yet."""

    def __init__(self, host: str, port: int) -> None:
        try:
            choices = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
        except socket.gaierror as error:
            raise OSError(f"cannot send to {host}: {error.strerror}") from None
        # A name may have both kinds of address, and every listener has IPv4.
        family, _, _, _, address = min(choices, key=lambda choice: choice[0] != socket.AF_INET)
        self._socket, self._address = socket.socket(family, socket.SOCK_DGRAM), address

    def send(self, head: Head) -> None:
        self._socket.sendto(packet_of(head), self._address)

    def close(self) -> None:
        self._socket.close()
