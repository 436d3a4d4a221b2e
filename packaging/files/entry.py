"""What the frozen programs run: the command line, after undoing what freezing does to it."""

import os
import sys
from pathlib import Path


def restore_environment() -> None:
    """A browser or a sound player that we start must not load our copies of its libraries."""
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
    # So our own children set their library path up again, and may outlive us.
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"


def find_certificates() -> None:
    """The bundled OpenSSL looks only where the building machine keeps them."""
    bundles = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/cert.pem", "/etc/ssl/cert.pem")
    if found := next((bundle for bundle in bundles if Path(bundle).is_file()), None):
        os.environ.setdefault("SSL_CERT_FILE", found)


def run() -> None:
    restore_environment()
    if sys.argv[1:] == ["worker"]:
        # A decoder process. It has no use for the command line, which is slow to load.
        from emberwatch.pictures.worker_main import serve

        return serve()
    if sys.platform != "win32":
        find_certificates()
    if Path(sys.executable).stem == "emberwatch-desktop" and not sys.argv[1:]:
        sys.argv.append("start")
    from emberwatch.cli import main

    return main()


run()
