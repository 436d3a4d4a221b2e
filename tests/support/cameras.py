"""Real cameras on loopback: an HTTP one in a thread, and mediamtx fed by ffmpeg for RTSP."""

import base64
import hashlib
import io
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import parse_http_list, parse_keqv_list

import pytest

USER, PASSWORD = "viewer", "p#s/w@rd-7Qz"
# mediamtx allows no slash in a password that it checks by digest.
RTSP_PASSWORD = "p#sw@rd-7Qz"


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on the PATH")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def ffmpeg(*arguments, **options):
    command = [program("ffmpeg"), "-v", "error", "-y", *map(str, arguments)]
    subprocess.run(command, check=True, **options)


def write_clip(path, frames, rate=8, options=("-c:v", "libx264", "-preset", "veryfast")):
    """Encode PIL images of one size as a camera would."""
    frames = list(frames)
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "{}x{}".format(*frames[0].size)]
    pixels = b"".join(frame.tobytes() for frame in frames)
    ffmpeg(*source, "-r", rate, "-i", "-", "-pix_fmt", "yuv420p", *options, path, input=pixels)
    return path


class HttpCamera:
    """Serves `picture()`, a PIL image or bytes, at /snapshot, /mjpeg and /bare-mjpeg.

    `login` is None, "basic" or "digest". While `hanging` is set it answers nothing.
    """

    def __init__(self, picture, login=None, rate=8):
        self.picture, self.login, self.rate = picture, login, rate
        self.port = free_port()
        self.running = self.hanging = False
        self.requests = []

    def url(self, path, password=PASSWORD):
        login = f"{USER}:{password}@" if self.login else ""
        return f"http://{login}127.0.0.1:{self.port}/{path}"

    def jpeg(self):
        while self.hanging and self.running:
            time.sleep(0.1)
        picture = self.picture()
        if isinstance(picture, bytes):
            return picture
        picture.save(buffer := io.BytesIO(), "JPEG", quality=85)
        return buffer.getvalue()

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._server.camera, self.running = self, True
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def stop(self):
        if self.running:
            self.running = False
            self._server.shutdown()
            self._server.server_close()

    __enter__ = start

    def __exit__(self, *exception):
        self.stop()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera, path = self.server.camera, self.path.partition("?")[0]
        camera.requests.append(self.path)
        with suppress(OSError):
            if not self._admitted(camera.login):
                nonce = ', nonce="abc", qop="auth"' if camera.login == "digest" else ""
                self._begin(401, "WWW-Authenticate", f'{camera.login.title()} realm="cam"{nonce}')
            elif path == "/snapshot":
                self._begin(200, "Content-Type", "image/jpeg")
                self.wfile.write(camera.jpeg())
            elif path in ("/mjpeg", "/bare-mjpeg"):
                self._stream(camera, with_lengths=path == "/mjpeg")
            else:
                self._begin(200 if path == "/" else 404, "Content-Type", "text/html")

    def _begin(self, status, header, value):
        self.send_response(status)
        self.send_header(header, value)
        self.end_headers()

    def _stream(self, camera, with_lengths):
        self._begin(200, "Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.wfile.write(b"--frame\r\n")
        while camera.running:
            jpeg = camera.jpeg()
            length = b"Content-Length: %d\r\n" % len(jpeg) if with_lengths else b""
            self.wfile.write(
                b"Content-Type: image/jpeg\r\n%s\r\n%s\r\n--frame\r\n" % (length, jpeg)
            )
            time.sleep(1 / camera.rate)

    def _admitted(self, login):
        scheme, _, proof = self.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != login:
            return login is None
        if login == "basic":
            return base64.b64decode(proof).decode() == f"{USER}:{PASSWORD}"
        given = parse_keqv_list(parse_http_list(proof))
        secret, request = _md5(USER, "cam", PASSWORD), _md5("GET", given["uri"])
        return given["response"] == _md5(
            secret, "abc", given["nc"], given["cnonce"], "auth", request
        )

    def log_message(self, *arguments):
        pass


def _md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


MEDIAMTX_SETTINGS = """
logLevel: error
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtspAuthMethods: [{login}]
rtmp: no
hls: no
webrtc: no
srt: no
authInternalUsers:
  - {{user: any, permissions: [{{action: publish}}]}}
  - {{user: {user}, pass: "{password}", permissions: [{{action: read}}]}}
paths: {{all_others: }}
"""


class RtspCamera:
    """Loops an H.264 clip, without encoding it again, behind a password."""

    def __init__(self, clip, folder, login="digest"):
        self.clip, self.port = clip, free_port()
        self._settings = folder / f"mediamtx-{self.port}.yml"
        values = {"port": self.port, "login": login, "user": USER, "password": RTSP_PASSWORD}
        self._settings.write_text(MEDIAMTX_SETTINGS.format(**values))
        self.name = f"rtsp://127.0.0.1:{self.port}/live"
        self.processes = []

    def url(self, password=RTSP_PASSWORD):
        return f"rtsp://{USER}:{password}@127.0.0.1:{self.port}/live"

    def start(self):
        feed = [program("ffmpeg"), "-re", "-stream_loop", "-1", "-i", self.clip, "-c", "copy"]
        self._run(program("mediamtx"), self._settings)
        self._wait_for_port()
        self.fed_since = time.monotonic()
        self._run(*feed, "-f", "rtsp", "-rtsp_transport", "tcp", self.name)
        return self

    def stop(self):
        """As a power cut would."""
        while self.processes:
            process = self.processes.pop(0)
            process.kill()
            process.wait()

    __enter__ = start

    def __exit__(self, *exception):
        self.stop()

    def _run(self, *command):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        self.processes.append(subprocess.Popen(command, cwd=self._settings.parent, **quiet))

    def _wait_for_port(self):
        while self.processes[0].poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.05)
        raise RuntimeError("mediamtx did not start")
