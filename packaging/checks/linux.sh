#!/usr/bin/env bash
# Proves the Linux installers in the folder given, and leaves nothing installed. It needs root,
# the project's Python on the PATH, and Debian's
#   curl dbus desktop-file-utils dunst iproute2 libglib2.0-bin xauth xvfb
set -euo pipefail
dist=$(realpath "$1")
checks=$(dirname "$(realpath "$0")")
deb=$(echo "$dist"/emberwatch_*.deb)
if [[ -e /opt/emberwatch ]]; then
    echo "Emberwatch is installed here, and this check would remove it." >&2
    exit 2
fi
work=$(mktemp -d)
clean_up() {
    set +e
    jobs -pr | xargs -r kill -9
    dpkg --purge emberwatch >/dev/null 2>&1
    rm -rf "$work"
}
trap clean_up EXIT

echo "== checksums, and the portable archive"
(cd "$dist" && sha256sum --check emberwatch-*-linux-*.sha256)
python "$checks/samples.py" "$work/samples"
tar -C "$work" -xf "$dist"/emberwatch-*-linux-*.tar.xz
python "$checks/smoke.py" "$work/samples" "$work/emberwatch/emberwatch"

echo "== the .deb: $(dpkg-deb --field "$deb" Depends)"
dpkg --install "$deb" >/dev/null
desktop-file-validate /usr/share/applications/emberwatch.desktop
grep -q "GNU GENERAL PUBLIC LICENSE" /opt/emberwatch/THIRD-PARTY-NOTICES.txt

# The user's whole PATH, which has no Python.
mkdir "$work/bin" "$work/user"
for program in Xvfb awk bash cat chmod cp curl dbus-daemon dbus-run-session dbus-send dunst \
    env fmt getopt gio grep ip mkdir mktemp mcookie rm sed sleep touch \
    xauth xvfb-run; do
    ln -s "$(command -v "$program")" "$work/bin/"
done
# By its full name, as the project's own `emberwatch` comes first on our PATH.
ln -s /usr/bin/emberwatch "$work/bin/"
cp "$checks/linux_user.sh" "$work/"
chmod -R a+rX "$work"
chown nobody "$work/user"

# Every process in the new PID namespace ends with it, and with it the network of loopback alone.
# shellcheck disable=SC2016
unshare --net --pid --fork --kill-child --mount-proc bash -c '
    ip link set lo up && cd "$0/user" &&
    setpriv --reuid=nobody --regid=nogroup --clear-groups \
        env -i HOME="$0/user" TMPDIR="$0/user" PATH="$0/bin" LANG=C.UTF-8 \
        xvfb-run -a dbus-run-session -- bash "$0/linux_user.sh" "$0/samples"
    exit # So that xvfb-run does not become process 1, which Xvfb never tells that it is ready.
' "$work" &
session=$!

# The user's side asks for each step that takes root.
when_asked_to() {
    until [[ -e $work/user/$1 ]]; do
        kill -0 $session
        sleep 0.2
    done
}
when_asked_to upgrade
dpkg --install "$deb" >/dev/null
touch "$work/user/upgraded"
when_asked_to uninstall
dpkg --purge emberwatch >/dev/null
wait $session
test ! -e /opt/emberwatch
echo "ok: the Linux installers"
