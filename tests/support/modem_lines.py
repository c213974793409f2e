"""Gives a stand-in board's pseudo-terminal the DTR and RTS lines that a real one lacks.

A process that opens the port sets `fcntl.ioctl = modem_lines.ioctl`. Every other call goes through.
"""

import fcntl
import os
import socket
import struct
import termios

REQUEST = struct.Struct("QI")
_LINE_CALLS = (termios.TIOCMGET, termios.TIOCMSET, termios.TIOCMBIS, termios.TIOCMBIC)
_real_ioctl = fcntl.ioctl


def address_of(tty_fd):
    return f"\0joulegate-stand-in-{os.ttyname(tty_fd)}"


def ioctl(fd, request, *arguments):
    if request not in _LINE_CALLS:
        return _real_ioctl(fd, request, *arguments)
    with socket.socket(socket.AF_UNIX) as board:
        board.connect(address_of(fd))
        board.sendall(REQUEST.pack(request, *struct.unpack("I", arguments[0])))
        if not (lines := board.recv(4)):  # once the board has acted on it
            raise ConnectionResetError("the board was unplugged")
        return lines


def apply(lines, request, bits):
    """The lines after an ioctl."""
    after = (lines, bits, lines | bits, lines & ~bits)
    return dict(zip(_LINE_CALLS, after, strict=True))[request]
