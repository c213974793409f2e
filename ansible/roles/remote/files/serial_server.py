#!/usr/bin/python3
"""Serve an ESP32's serial port by RFC 2217, on loopback: serial_server.py DEVICE PORT.

esptool's own server listens on every interface, and needs packages that do not install on 32-bit
ARM. A general one passes DTR and RTS on one at a time, which is too slow to enter the bootloader.
"""

import contextlib
import errno
import fcntl
import select
import socket
import socketserver
import struct
import sys
import termios

import serial
import serial.rfc2217

CHUNK_BYTES = 4096


class Esp32Port(serial.Serial):
    """RTS alone holds the chip in reset, and DTR alone selects the bootloader.

    esptool goes from the first to the second by raising DTR, then dropping RTS. With both raised
    the chip runs, and in a network's round trip it has booted its firmware. So that DTR waits for
    the RTS, and the two change in one call.
    """

    # An ESP32 drives none of these.
    cts = dsr = ri = cd = False

    def _update_dtr_state(self) -> None:
        if not (self.dtr and self.rts):
            self._update_rts_state()

    def _update_rts_state(self) -> None:
        lines = termios.TIOCM_DTR * self.dtr | termios.TIOCM_RTS * self.rts
        try:
            fcntl.ioctl(self.fd, termios.TIOCMSET, struct.pack("I", lines))
        except OSError as error:
            if error.errno != errno.ENOTTY:  # a port with no such lines still carries data
                raise


class Client(socketserver.StreamRequestHandler):
    """The port is open only while a client is, so a board may be unplugged between runs."""

    disable_nagle_algorithm = True
    server: "Server"

    def handle(self) -> None:
        try:
            with Esp32Port(self.server.device, timeout=0, exclusive=True) as port:
                self.relay(self.connection, port)
        except OSError as error:
            print(error, file=sys.stderr)

    def relay(self, client: socket.socket, port: Esp32Port) -> None:
        telnet = serial.rfc2217.PortManager(port, self.wfile)
        while True:
            ready, _, _ = select.select([client, port], [], [])
            if port in ready:
                client.sendall(b"".join(telnet.escape(port.read(CHUNK_BYTES))))
            if client in ready:
                if not (data := client.recv(CHUNK_BYTES)):
                    return
                port.write(b"".join(telnet.filter(data)))


class Server(socketserver.TCPServer):
    """Takes one client at a time."""

    allow_reuse_address = True

    def __init__(self, device: str, tcp_port: int) -> None:
        super().__init__(("127.0.0.1", tcp_port), Client)
        self.device = device


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        Server(sys.argv[1], int(sys.argv[2])).serve_forever()
