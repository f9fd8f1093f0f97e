#!/usr/bin/env bash
# Usage, from the checkout, as root in new mount and network namespaces: run.sh FOLDER
# Runs the main example on what install.sh has put in FOLDER, with the checkout's originals out of reach.
set -euo pipefail

folder=$1

finish() {
    local status=$?
    ((status == 0)) || tail -n 40 "$RAMET_HOME"/logs/*.log || true
    # If this fails the home stays, since only it can tell what is left to stop.
    server/bin/ramet-server down
    rm -rf "$RAMET_HOME"
}

for hidden in deploy examples guest sdk-python .tools ./*/target; do
    [[ ! -d $hidden ]] || mount -t tmpfs hidden "$hidden"
done
ip link set lo up
cd "$folder"
unset PYTHONPATH RAMET_URL RAMET_API_KEY
RAMET_HOME=$(mktemp -d)
export RAMET_HOME RAMET_PORT=0 PYTHONDONTWRITEBYTECODE=1

trap finish EXIT
server/bin/ramet-server up
for sdk in wheel git; do
    echo "With the SDK from $sdk:"
    printed=$(timeout 900 "$sdk/bin/python" examples/best_of_n.py)
    grep -F 'The winner is from-both-ends' <<<"$printed" || { echo "$printed" && exit 1; }
    "$sdk/bin/ramet" template ls | grep -w python
done
