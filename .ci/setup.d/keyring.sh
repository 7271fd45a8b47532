#!/bin/sh
# On Linux, a test keeps secrets in a real GNOME Keyring, on a D-Bus session of its own, and reads them back with secret-tool.
set -eu
has() { command -v "$1" >/dev/null 2>&1; }

[ "$(uname)" = Linux ] || exit 0
if has dbus-daemon && has gnome-keyring-daemon && has secret-tool; then
	exit 0
fi
has apt-get || { echo "Install D-Bus, GNOME Keyring and libsecret, so that dbus-daemon, gnome-keyring-daemon and secret-tool are on the PATH." >&2; exit 1; }
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends dbus gnome-keyring libsecret-tools >/dev/null
