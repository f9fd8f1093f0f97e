#!/bin/sh
set -eu

library=$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
# A diversion, unlike a deletion, lasts through an upgrade of the package.
dpkg-divert --quiet --local --rename --add "$library/EXTERNALLY-MANAGED"

# Debian's python3-pip would bring libraries that pip later refuses to upgrade, so pip installs itself.
set -- /usr/share/python-wheels/pip-*.whl
python3 "$1/pip" install --quiet --no-cache-dir --root-user-action=ignore --disable-pip-version-check \
    --only-binary :all: --require-hashes --requirement requirements.txt

# IPython requires jedi, whose thousands of stubs for other people's packages serve only tab completion.
rm -r /usr/local/lib/python3*/dist-packages/jedi/third_party/typeshed/stubs

cat >/etc/pip.conf <<'CONF'
[global]
root-user-action = ignore
disable-pip-version-check = true
CONF

python3 -m compileall -q -j 0 "$library" /usr/local/lib
