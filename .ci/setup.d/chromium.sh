#!/bin/sh
# Installs Chromium, unless there is a browser that errand can drive.
set -eu
has() { command -v "$1" >/dev/null 2>&1; }

[ -z "${ERRAND_BROWSER:-}" ] || exit 0
for name in chromium chromium-browser google-chrome google-chrome-stable microsoft-edge brave-browser; do
	! has $name || exit 0
done
for name in "Google Chrome" Chromium "Microsoft Edge" "Brave Browser"; do
	[ ! -d "/Applications/$name.app" ] || exit 0
done

echo "There is no browser for errand, so Chromium is being installed (about 100 MB)." >&2
sudo=''
[ "$(id -u)" = 0 ] || sudo=sudo
if has apt-get; then
	$sudo apt-get -qq update && $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends chromium fonts-liberation >/dev/null
elif has dnf; then
	$sudo dnf -q -y install chromium
elif has pacman; then
	$sudo pacman -S --noconfirm chromium
elif has apk; then
	$sudo apk add chromium
elif has brew; then
	brew install --cask google-chrome
else
	false
fi || { echo "Install Chrome, Chromium, Edge or Brave, or name one in ERRAND_BROWSER." >&2; exit 1; }
