"""What a capture child does before it loads OpenCV, which on Windows reads its options once."""

import atexit
import os

from emberwatch.sources.cameras import ffmpeg_log
from emberwatch.sources.cameras.address import Kind

STREAM_OPTIONS = (
    "rtsp_transport;tcp|allowed_media_types;video|analyzeduration;500000|fpsprobesize;0"
)
# Containers only: a playlist named like a video would have FFmpeg open other files and hosts.
FILE_OPTIONS = (
    "protocol_whitelist;none|format_whitelist;"
    "mov,matroska,avi,asf,flv,mpeg,mpegts,mpegvideo,ogg,h264,hevc,m4v,mjpeg,jpeg_pipe,"
    "dhav,dv,mxf,ivf,nut,rm,yuv4mpegpipe,gif,apng"
)


def prepare(kind: Kind) -> None:
    ffmpeg_log.capture()
    options = FILE_OPTIONS if kind is Kind.FILE else STREAM_OPTIONS
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = options
    # A proxy would be sent the camera's password.
    os.environ.pop("http_proxy", None)
    # A read that hangs must not keep a webcam held once the agent has gone.
    atexit.register(os._exit, 0)

    import cv2

    cv2.setNumThreads(1)
