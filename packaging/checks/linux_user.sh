#!/usr/bin/env bash
# The ordinary user's side of linux.sh, on a desktop of its own. The argument holds the samples.
set -euo pipefail
samples=$1
home=$HOME/.local/share/emberwatch
trap 'echo "failed at line $LINENO"; cat "$home"/logs/*' ERR

eventually() {
    for _ in {1..600}; do
        "$@" && return
        sleep 0.2
    done
    echo "never came true: $*"
    cat "$home"/logs/*
    return 1
}
has_line() { grep -Eqs "$1" "$2"; }
desktop_is_up() {
    dbus-send --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetNameOwner \
        string:org.freedesktop.Notifications >/dev/null 2>&1
}
judged() { emberwatch sql "SELECT path, verdict FROM pictures" --json >rows && has_line "$1" rows; }
restarted() { [[ $(cat "$home/agent.pid") != "$1" ]] && emberwatch status >/dev/null; }
stopped() { ! grep -qsa -e supervise -e --no-browser /proc/[0-9]*/cmdline; }

[[ $EUID != 0 && -z $(type -P python python3) && $(ip -o link show up | grep -c .) == 1 ]]
echo "ok: an ordinary user, with no Python and no network but loopback"

dunst -print >shown 2>/dev/null &
eventually desktop_is_up
# A browser that notes what it is given, and whether our libraries would be forced on it.
# shellcheck disable=SC2016
printf '#!/bin/sh\necho "$1$LD_LIBRARY_PATH" >>%s/opened\n' "$HOME" >browser
chmod +x browser
export BROWSER=$HOME/browser
mkdir -p inbox "$home"
echo 'folders = ["~/inbox"]' >"$home/settings.toml"

gio launch /usr/share/applications/emberwatch.desktop >/dev/null
eventually has_line '^http://127.*ticket=\w+$' opened
curl -fsSL -o page "$(cat opened)"
has_line Emberwatch page
first=$(cat "$home/agent.pid")
emberwatch start >/dev/null
[[ $(grep -c . opened) == 2 && $(cat "$home/agent.pid") == "$first" ]]
echo "ok: the menu entry starts one agent, and opens its console"

cp "$samples/fire.heic" inbox/
eventually judged 'fire\.heic.*"fire"'
eventually has_line "summary: 'FIRE: inbox'" shown
cp "$samples/fire.mp4" inbox/
eventually judged 'fire\.mp4.*"fire"'
emberwatch doctor
echo "ok: a HEIC photo and a video are judged, and the desktop shows the alert"

emberwatch autostart on
emberwatch stop
gio launch "$HOME/.config/autostart/emberwatch.desktop" >/dev/null
eventually restarted "$first"
echo "ok: the login entry starts the watch"

before=$(cat "$home/agent.pid")
touch upgrade
eventually test -e upgraded
eventually restarted "$before"
judged 'fire\.heic'
echo "ok: an upgrade keeps the data, and the watch goes on in the new app"

touch uninstall
eventually stopped
[[ -s $home/journal.db && -s $home/settings.toml ]]
echo "ok: uninstalling stops the watch and keeps the data"
