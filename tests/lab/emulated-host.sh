#!/usr/bin/env bash
# Runs one command in an emulated machine that offers KVM, for computers that have none.
set -euo pipefail
shopt -s inherit_errexit
PATH=$PATH:/usr/sbin:/sbin

here=$(dirname "$(readlink -f "$0")")
readonly WORK_DISK_GIB=64
readonly TIMED_OUT=124 HOST_FAILED=125

usage() {
    cat <<EOF
Usage: emulated-host.sh [OPTION]... -- COMMAND [ARGUMENT]...

Boots a Debian host with KVM, NBD, TUN, nftables, cgroup v2 and no network, runs COMMAND in it as root,
and discards the host. The command's output and errors both arrive on standard output.

  --share PATH       copy a file or directory in, to the same absolute path (repeatable)
  --env NAME=VALUE   set a variable for the command (repeatable)
  --directory PATH   the command's working directory (default /root)
  --timeout SECONDS  limit on the boot and the command together (default 3600)
  --memory-mib N     the host's memory (default 10240)

/tmp, /var/tmp, /root and the shares are on one sparse disk of $WORK_DISK_GIB GiB, kept in TMPDIR or /var/tmp.
Exits with the command's code, $TIMED_OUT at the time limit, or $HOST_FAILED if the host itself failed.
EOF
}

fail() {
    echo "error: $*" >&2
    exit $HOST_FAILED
}

shares=()
settings=(HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin)
directory=/root
timeout_seconds=3600
memory_mib=10240

add_share() {
    local path
    [[ -f $1 || -d $1 ]] || fail "cannot share '$1': no such file or directory"
    path=$(realpath --no-symlinks -- "$1")
    case $path/ in
    // | /usr/ | /usr/bin/ | /usr/sbin/ | /usr/lib/ | /etc/ | /dev/* | /proc/* | /sys/* | /lab/*)
        fail "cannot share $path: it would hide the emulated host's own"
        ;;
    esac
    shares+=("$path")
}

parse_arguments() {
    while (($# > 0)) && [[ $1 != -- ]]; do
        [[ $1 != --help ]] || { usage && exit; }
        (($# > 1)) || fail "'$1' has no value, or '--' is missing before the command: see --help"
        case $1 in
        --share) add_share "$2" ;;
        --env)
            [[ $2 =~ ^[A-Za-z_][A-Za-z0-9_]*= ]] || fail "--env takes NAME=VALUE, not '$2'"
            settings+=("$2")
            ;;
        --directory) directory=$2 ;;
        --timeout) timeout_seconds=$2 ;;
        --memory-mib) memory_mib=$2 ;;
        *) fail "unknown option '$1': see --help" ;;
        esac
        shift 2
    done
    (($# > 1)) || fail "no command follows '--': see --help"
    command=("${@:2}")
    [[ $timeout_seconds =~ ^[1-9][0-9]*$ ]] || fail "--timeout takes a positive whole number, not '$timeout_seconds'"
    [[ $memory_mib =~ ^[1-9][0-9]*$ ]] || fail "--memory-mib takes a positive whole number, not '$memory_mib'"
}

copy_shares() {
    local tree=$1 path
    : >"$tree/shares"
    ((${#shares[@]} > 0)) || return 0
    # Sorted, so that a directory comes before any share inside it.
    while IFS= read -r -d '' path; do
        if [[ ! -e $tree/shared$path || -L $tree/shared$path ]]; then
            mkdir -p "$(dirname "$tree/shared$path")"
            rm -f "$tree/shared$path"
            cp -RH --preserve=mode,timestamps,links --reflink=auto --sparse=always "$path" "$tree/shared$path" ||
                fail "cannot copy $path"
            printf '%s\0' "$path" >>"$tree/shares"
        fi
    done < <(printf '%s\0' "${shares[@]}" | LC_ALL=C sort -zu)
}

make_work_disk() {
    local tree=$work/tree
    mkdir "$tree"
    copy_shares "$tree"
    cp "$here/init.sh" "$here/hold_kvm.py" "$tree"
    echo "exec env -i -C ${directory@Q} -- ${settings[*]@Q} ${command[*]@Q}" >"$tree/command.sh"
    truncate --size ${WORK_DISK_GIB}G "$work/work.ext4"
    mke2fs -q -t ext4 -b 4096 -m 0 -O ^has_journal -E lazy_itable_init=1,nodiscard -d "$tree" "$work/work.ext4" ||
        fail "cannot make the work disk in $work"
}

remove_work() {
    [[ -d $work ]] || return 0
    find "$work" -type d ! -perm -u+w -exec chmod u+w {} +
    rm -rf "$work"
}

# From here on the files have no names, so not even SIGKILL leaves them behind.
open_and_unlink() {
    exec {kernel}<"$work/vmlinux" {root}<"$work/root.ext4" {disk}<>"$work/work.ext4"
    exec {console}<>"$work/console" {output}<>"$work/output" {report}<>"$work/report"
    remove_work
}

# Both wrappers die with their parent, so QEMU cannot outlive this script.
# Before QEMU 8 the emulated cmpxchg16b can corrupt the flags, so the kernel does without it.
run_qemu() {
    TMPDIR=$scratch exec setpriv --pdeathsig KILL timeout --foreground --kill-after=5 "$timeout_seconds" \
        setpriv --pdeathsig KILL qemu-system-x86_64 \
        -M q35,sata=off,smbus=off -accel tcg -cpu max -smp 3 -m "$memory_mib" \
        -nodefaults -no-user-config -display none -nic none -no-reboot \
        -kernel "/dev/fd/$kernel" \
        -append "root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet panic=-1 mitigations=off tsc=reliable no_timer_check maxcpus=1 clearcpuid=cx16" \
        -drive "if=none,id=root,format=raw,snapshot=on,file=/dev/fd/$root" -device nvme,drive=root,serial=root \
        -drive "if=none,id=work,format=raw,cache=unsafe,discard=unmap,file=/dev/fd/$disk" -device virtio-blk-pci,drive=work \
        -device virtio-rng-pci -device virtio-serial-pci,ioeventfd=off \
        -serial "file:/dev/fd/$console" \
        -chardev "file,id=output,path=/dev/fd/$output" -device virtserialport,chardev=output,name=output \
        -chardev "file,id=report,path=/dev/fd/$report" -device virtserialport,chardev=report,name=report </dev/null
}

show_console() {
    echo "The end of the emulated host's console:" >&2
    tail -n 60 "/dev/fd/$console" >&2
}

parse_arguments "$@"
for program in qemu-system-x86_64 mke2fs setpriv; do
    command -v $program >/dev/null || fail "$program is missing: install qemu-system-x86, e2fsprogs and util-linux"
done

scratch=${TMPDIR:-/var/tmp}
work=$(mktemp -d "$scratch/ramet-lab.XXXXXX") || fail "cannot write to $scratch: set TMPDIR"
trap remove_work EXIT
bash "$here/images.sh" "$work" || fail "cannot build the emulated host's images"
make_work_disk
open_and_unlink

qemu_code=0
run_qemu &
qemu=$!
# Through a file: what a slow reader of a pipe held back would be lost when the host powers off.
tail --bytes=+1 --follow --sleep-interval=0.1 --pid=$qemu <&"$output" &
relay=$!
wait $qemu || qemu_code=$?
wait $relay || true

code=$(<"/dev/fd/$report")
[[ ! $code =~ ^[0-9]+$ ]] || exit "$code"
show_console
if ((qemu_code == TIMED_OUT)); then
    echo "error: the command did not end within $timeout_seconds s: raise --timeout" >&2
    exit $TIMED_OUT
fi
fail "the emulated host stopped before the command ended (QEMU's exit code was $qemu_code)"
