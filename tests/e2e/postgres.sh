#!/bin/bash
# postgres.sh FOLDER ADDRESS PORT [SERVER_OPTION...]: becomes a PostgreSQL server for tests, and SIGINT stops it.
# On first use it makes the user ramet, who is no superuser, with the database ramet and the password in FOLDER/password.
set -euo pipefail

folder=$1 address=$2 port=$3
programs=$(dirname "$(readlink -f "$(type -P postgres)")")
[[ -x $programs/initdb ]] || { echo "error: PostgreSQL's server is not on PATH" >&2 && exit 1; }

as_owner=()
if ((EUID == 0)); then
    # PostgreSQL refuses to run as root. The one capability lets another user reach programs and folders below /root.
    as_owner=(setpriv --reuid "$(id -u nobody)" --regid "$(id -g nobody)" --clear-groups
        --securebits +no_setuid_fixup --inh-caps "-all,+dac_read_search" --ambient-caps "-all,+dac_read_search")
fi

mkdir -p "$folder/data"
cd "$folder"
chmod 700 data
((EUID != 0)) || chown -R nobody data
if [[ ! -f data/PG_VERSION ]]; then
    (umask 077 && od -An -N16 -tx1 /dev/urandom | tr -d ' ' >password)
    # A locale in which text does not sort by its bytes, as most servers have.
    "${as_owner[@]}" "$programs/initdb" --pgdata data --username postgres --auth reject --no-sync --no-instructions \
        --encoding UTF8 --locale C --locale-provider icu --icu-locale en-US
    printf 'host %s ramet all scram-sha-256\n' all replication >data/pg_hba.conf
    "${as_owner[@]}" "$programs/postgres" --single -F -D data -c exit_on_error=on postgres <<SQL
CREATE ROLE ramet LOGIN CREATEDB REPLICATION PASSWORD '$(<password)'
CREATE DATABASE ramet OWNER ramet
SQL
fi
exec "${as_owner[@]}" "$programs/postgres" -D data -h "$address" -p "$port" -k '' -c shared_buffers=32MB "${@:4}"
