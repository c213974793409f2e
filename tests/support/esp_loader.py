"""Enough of an ESP32's ROM loader, and of the stub that it is sent, for esptool to flash it.

From "Serial Protocol" in esptool's documentation.
"""

import hashlib
import struct
import zlib

MEM_END, SYNC, WRITE_REG, READ_REG = 0x06, 0x08, 0x09, 0x0A
DEFLATE_BEGIN, DEFLATE_DATA, MD5, SECURITY_INFO = 0x10, 0x11, 0x13, 0x14

ESP32_MAGIC, ESP8266_MAGIC = 0x00F01D83, 0xFFF0C101
_MAGIC, _EFUSES, _UART_DIVIDER = 0x40001000, 0x3FF5A000, 0x3FF40014
_SPI_COMMAND, _SPI_USER2, _SPI_DATA = 0x3FF42000, 0x3FF42024, 0x3FF42080
_READ_FLASH_ID, _WINBOND = 0x9F, 0x40EF


class Loader:
    """One stay in download mode. It writes into `flash`."""

    def __init__(self, flash, mac, magic=ESP32_MAGIC):
        self.flash = flash
        self.offsets_written = []
        self._stub = False
        self._pending = b""
        self._registers = {
            _MAGIC: magic,
            _EFUSES + 4: int.from_bytes(mac[2:]),
            _EFUSES + 8: int.from_bytes(mac[:2]),
            _UART_DIVIDER: 40_000_000 // 115_200,
        }

    def feed(self, data):
        """What it answers to these bytes."""
        *frames, self._pending = (self._pending + data).split(b"\xc0")
        packets = (f.replace(b"\xdb\xdc", b"\xc0").replace(b"\xdb\xdd", b"\xdb") for f in frames)
        return b"".join(
            b"\xc0" + answer.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") + b"\xc0"
            for packet in packets
            if len(packet) >= 8 and packet[0] == 0
            for answer in self._answers(packet[1], packet[8:])
        )

    def _answers(self, command, data):
        def reply(value=0, body=b"", error=0):
            status = bytes([bool(error), error]).ljust(2 if self._stub else 4, b"\0")
            return struct.pack("<BBHI", 1, command, len(body + status), value) + body + status

        first, second, _, fourth = struct.unpack("<4I", data[:16].ljust(16, b"\0"))
        if command == SYNC:
            return [reply(0 if self._stub else 0x20120707)] * 8
        if command == SECURITY_INFO:  # the first ESP32 has no such command
            return [reply(error=5)]
        if command == READ_REG:
            return [reply(self._registers.get(first, 0))]
        if command == MD5:
            return [reply(body=hashlib.md5(self.flash[first : first + second]).digest())]
        if command == MEM_END:
            answers, self._stub = [reply(), b"OHAI"], True
            return answers
        if command == WRITE_REG:
            self._write_register(first, second)
        elif command == DEFLATE_BEGIN:
            self._inflater, self._at = zlib.decompressobj(), fourth
            self.offsets_written.append(fourth)
        elif command == DEFLATE_DATA:
            plain = self._inflater.decompress(data[16:])
            self.flash[self._at : self._at + len(plain)] = plain
            self._at += len(plain)
        return [reply()]

    def _write_register(self, address, value):
        if address != _SPI_COMMAND:
            self._registers[address] = value
        elif self._registers.get(_SPI_USER2, 0) & 0xFF == _READ_FLASH_ID:
            self._registers[_SPI_DATA] = (len(self.flash).bit_length() - 1) << 16 | _WINBOND
