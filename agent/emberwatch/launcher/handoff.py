"""Giving a browser the console's token without putting it in the list of processes."""

import secrets
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer


def single_use_url(target: str) -> str:
    """An address on loopback that redirects to `target` once, and is then gone."""
    path, used = f"/{secrets.token_hex(16)}", threading.Event()

    class Redirect(BaseHTTPRequestHandler):
        # Browsers open spare connections and send nothing on them.
        timeout = 2

        def do_GET(self) -> None:
            if self.path != path:
                return self.send_error(404)
            used.set()
            self.send_response(303)
            self.send_header("Location", target)
            return self.end_headers()

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    def serve(server: TCPServer) -> None:
        with server:
            while not used.is_set():
                server.handle_request()

    server = TCPServer(("127.0.0.1", 0), Redirect)
    threading.Thread(target=serve, args=[server], name="handoff", daemon=True).start()
    return f"http://127.0.0.1:{server.server_address[1]}{path}"
