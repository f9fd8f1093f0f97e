#!/bin/sh
set -eu

useradd --create-home --uid 1000 --shell /bin/bash user
install -d -o user -g user /workspace

# A sandbox has one owner, who acts as both root and user: git's ownership check protects nobody here.
git config --system safe.directory '*'
git config --system user.name 'Ramet sandbox'
git config --system user.email sandbox@localhost
git config --system init.defaultBranch main
