# shellcheck shell=bash
# The servers that a cluster needs beside Temporal, for its tests.

readonly POSTGRES_PROGRAMS=(initdb postgres pg_basebackup pg_ctl pg_dump pg_restore psql)
postgres_found() { has initdb && has psql && version_at_least 15.0 postgres --version; }
# Debian keeps the server's programs off PATH.
postgres_from_debians_folder() {
    local folder
    folder=$(printf '%s\n' /usr/lib/postgresql/*/bin/postgres | sort --version-sort | tail -n 1)
    [[ -x $folder ]] && link_programs "${folder%/*}" "${POSTGRES_PROGRAMS[@]}"
}
postgres_from_system() {
    # The version of Debian's package has no dot.
    if has apt-get; then
        apt_install postgresql && postgres_from_debians_folder
    else
        from_system 15.0 postgresql postgresql-server
    fi
}
postgres_from_conda() { from_conda postgresql=18.6 "${POSTGRES_PROGRAMS[@]}"; }
# Debian's package comes last, because it also starts a server of its own.
need_postgres() { provide "PostgreSQL 15 or later" postgres_found postgres_from_{debians_folder,conda,system}; }

s3_found() { has weed; }
s3_from_conda() { from_conda seaweedfs=4.18 weed; }
need_s3() { provide "SeaweedFS, an S3 server" s3_found s3_from_conda; }
