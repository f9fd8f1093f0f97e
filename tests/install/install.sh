#!/usr/bin/env bash
# Usage, from the checkout: install.sh PYTHON DISTRIBUTION FOLDER
# Installs the server, the examples and the SDK in FOLDER: the SDK once from a wheel, and once from a git URL.
set -euo pipefail

python=$1 distribution=$2 folder=$3

# install_sdk NAME SOURCE: the pins limit versions and add nothing, so an undeclared dependency is missed.
install_sdk() {
    "$python" -m venv --without-pip "$folder/$1"
    "$python" -m pip --python "$folder/$1/bin/python" --quiet --disable-pip-version-check install \
        --constraint sdk-python/requirements-dev.txt "$2"
}

cp -r "$distribution" "$folder/server"
cp -r examples "$folder/examples"

"$python" -m pip --quiet --disable-pip-version-check wheel --no-deps --wheel-dir "$folder" ./sdk-python
install_sdk wheel "$folder"/ramet-*.whl

# A repository of its own has uncommitted changes too, and needs no .git in the checkout.
git=(env GIT_CONFIG_GLOBAL=/dev/null git --git-dir "$folder/ramet.git")
"${git[@]}" init --quiet --bare
"${git[@]}" --work-tree . add sdk-python
"${git[@]}" --work-tree . -c user.name=Test -c user.email=test@localhost commit --quiet --message SDK
install_sdk git "git+file://$folder/ramet.git#subdirectory=sdk-python"
