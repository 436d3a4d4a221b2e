#!/usr/bin/env bash
# Emberwatch for Windows, on Linux. Everything is kept in WORK, which the first call sets up.
#
#   packaging/wine.sh WORK build          the installer and the zip, in WORK/dist
#   packaging/wine.sh WORK check          install and use them
#   packaging/wine.sh WORK test [ARG...]  pytest
#
# Run one at a time, under `uv run`. It needs micromamba, and Debian's
#   binutils-mingw-w64-x86-64 nsis wine wine64 xauth xvfb
set -euo pipefail
work=$(realpath -m "$1")
action=$2
shift 2
cd "$(dirname "$0")/.."

windows_path() { echo "Z:${1//\//\\}"; }
export WINEPREFIX=$work/prefix WINEDEBUG=-all LANG=C.UTF-8
# Microsoft's C runtime, as numpy calls functions that Wine's lacks. No prompts, menus or sound.
export WINEDLLOVERRIDES="ucrtbase,msvcp140,msvcp140_1,msvcp140_2,vcruntime140,vcruntime140_1=n,b"
WINEDLLOVERRIDES+=";mscoree,mshtml,winemenubuilder.exe,winedbg.exe,winealsa.drv="

set_up() {
    mkdir -p "$work"
    micromamba create -qy -p "$work/python" --platform win-64 -c conda-forge python=3.11 ucrt
    # Packages laid out for Linux, in a folder that Windows would take for Lib.
    rm -r "${work:?}/python/lib"
    wineboot --init
    wine winecfg -v win10
    local system=$WINEPREFIX/drive_c/windows/system32
    cp "$work/python/ucrtbase.dll" "$system"
    # Rust libraries call ProcessPrng, which Wine 8 has only under its older name.
    printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$work/random.def"
    x86_64-w64-mingw32-ld --shared -e 0 -o "$system/bcryptprimitives.dll" "$work/random.def"
}

install_packages() {
    local site=$work/python/Lib/site-packages
    uv export -q --frozen --no-emit-project --group packaging -o "$work/locked.txt" >/dev/null
    uv pip install -q --python-platform windows --python-version 3.11 --no-compile-bytecode \
        --target "$site" -r "$work/locked.txt"
    # For its entry points. The path that it notes is Linux's, so the next line gives Wine's.
    uv pip install -q --no-deps --no-compile-bytecode --target "$site" --editable .
    windows_path "$PWD/agent" >"$site/emberwatch.pth"
}

# Python under Wine fails to start if a standard stream is a file.
windows_python() { wine "$work/python/python.exe" "$@" </dev/null 2>&1 | cat; }

[[ -e $work/random.def ]] || set_up
install_packages
# Wine's services start now, or they would inherit a pipe below and hold it open.
wine cmd /c exit </dev/null >/dev/null 2>&1
# Where conda's Python keeps its libraries. The app itself has to do without.
libraries="$(windows_path "$work/python");$(windows_path "$work/python/Library/bin")"

case $action in
build)
    WINEPATH=$libraries windows_python packaging/build.py --app-only \
        --work "$(windows_path "$work/build")"
    python packaging/build.py --pack windows --work "$work/build" --out "$work/dist"
    ;;
check)
    python packaging/checks/samples.py "$work/samples"
    xvfb-run -a wine "$work/python/python.exe" packaging/checks/windows.py \
        "$(windows_path "$work/samples")" "$(windows_path "$work/dist")" </dev/null 2>&1 | cat
    ;;
test) WINEPATH=$libraries windows_python -m pytest -p no:cacheprovider "$@" ;;
*) exit 2 ;;
esac
