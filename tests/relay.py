"""A TCP relay on loopback, with which a test cuts one host off from the server."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, target_port):
        self._target_port = target_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.flowing = threading.Event()  # While it is clear, bytes vanish into a queue, as on a dead link.
        self.flowing.set()
        self.lose_reply_to = None  # Bytes that the server is sent, after which the connection breaks.
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self._target_port))
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, destination):
        with suppress(OSError), source:
            while data := source.recv(65536):
                self.flowing.wait()
                if (
                    self.lose_reply_to
                    and self.lose_reply_to[0] in data
                    and self.lose_reply_to.pop(0)
                    and not self.lose_reply_to
                ):
                    source.shutdown(socket.SHUT_RDWR)
                destination.sendall(data)
            destination.shutdown(socket.SHUT_WR)

    def close(self):
        self.flowing.set()
        self._listener.close()
