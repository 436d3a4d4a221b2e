# What goes into the app. build.py runs PyInstaller on this.

import re
import sys
import sysconfig
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

sys.path.insert(0, SPECPATH)

from builder.layout import FILES, NOTICES, REPOSITORY
from builder.notices import notices_for
from emberwatch import __version__
from emberwatch.autostart.macos import LABEL

PACKAGE = REPOSITORY / "agent" / "emberwatch"
# The study extra would take the installers past their size limit.
STUDY = ["matplotlib", "scipy", "sklearn"]
# Optional imports of our libraries, which a developer's environment happens to satisfy.
UNUSED = [
    *("hypothesis", "lxml", "mypy", "onnx", "pandas", "pip", "pytest", "setuptools", "yaml"),
    *("google", "ml_dtypes", "torch", "numpy.f2py", "numpy.testing", "readline"),
    *("PIL._imagingft", "PIL._imagingtk", "pydoc_data", "pygments", "markdown_it", "tkinter"),
]
LEFT_OUT = re.compile(
    # onnxruntime's C library, of which its Python module is a whole copy; OpenCV's face models.
    r"(lib)?onnxruntime(\.so.*|\..*dylib|\.dll)|haarcascade.*"
    # Every Linux has these, and the building machine's copies would demand its own glibc.
    r"|libstdc\+\+\.so.*|libgcc_s\.so.*|libmvec\.so.*|libz\.so.*"
    # Part of Windows since version 10.
    r"|api-ms-win-.*|ucrtbase\.dll",
    re.IGNORECASE,
)


def own_files():
    """Templates, styles and tables, and the models where `shipped_file` looks for them."""
    for file in PACKAGE.rglob("*.*"):
        if file.suffix not in (".py", ".pyc"):
            yield str(file), str(file.parent.relative_to(PACKAGE.parent))
    for file in (REPOSITORY / "models" / "shipped").glob("[!.]*"):
        yield str(file), "emberwatch/shipped"


def own_modules():
    """Commands and extractors are imported by name."""
    for file in PACKAGE.rglob("[!_]*.py"):
        yield ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)


analysis = Analysis(
    [str(FILES / "entry.py")],
    pathex=[str(PACKAGE.parent)],
    datas=[*own_files(), *collect_data_files("desktop_notifier")],
    hiddenimports=[
        *own_modules(),
        *("uvicorn.lifespan.off", "uvicorn.loops.asyncio", "uvicorn.protocols.http.h11_impl"),
        "desktop_notifier.resources",
        # Compiled modules, whose own imports PyInstaller cannot see.
        *collect_submodules({"linux": "dbus_fast", "win32": "winrt"}.get(sys.platform, "rubicon")),
    ],
    excludes=STUDY + UNUSED,
    # Loose modules are shared by both programs, and compress better in an installer.
    noarchive=True,
)
for table in (analysis.binaries, analysis.datas):
    table[:] = [entry for entry in table if not LEFT_OUT.fullmatch(Path(entry[0]).name)]

notices = Path(workpath, NOTICES)
bundled = analysis.binaries + analysis.datas
sources = [source for _, source, _ in bundled]
sources += [Path(sysconfig.get_path("purelib"), name.removesuffix("c")) for name, _, _ in bundled]
notices.write_text(notices_for(sources), "utf-8")
analysis.datas.append((NOTICES, str(notices), "DATA"))

modules = PYZ(analysis.pure)
icon = None if sys.platform == "linux" else str(FILES / "icon.png")


def program(name, console):
    # UTF-8 mode, so that no file name can fail to print to a pipe.
    options = [("X utf8", None, "OPTION")]
    settings = {"name": name, "console": console, "icon": icon, "upx": False}
    return EXE(modules, analysis.scripts, options, exclude_binaries=True, **settings)


# A bundle starts its first program. On Linux, the menu entry runs `emberwatch start`.
windowed = [] if sys.platform == "linux" else [program("emberwatch-desktop", console=False)]
programs = [*windowed, program("emberwatch", console=True)]
app = COLLECT(*programs, analysis.binaries, analysis.datas, name="emberwatch", upx=False)

if sys.platform == "darwin":
    BUNDLE(
        app,
        name="Emberwatch.app",
        icon=icon,
        version=__version__,
        bundle_identifier=LABEL,
        info_plist={
            "CFBundleExecutable": "emberwatch-desktop",
            "LSBackgroundOnly": False,
            # No Dock icon: its window is the browser's.
            "LSUIElement": True,
            "LSMinimumSystemVersion": "15.0",
            "NSCameraUsageDescription": "Emberwatch watches the camera for fire and smoke.",
            "NSLocalNetworkUsageDescription": "Emberwatch watches the cameras that you add.",
            "NSUserNotificationAlertStyle": "alert",
        },
    )
