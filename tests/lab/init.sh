#!/usr/bin/env bash
# PID 1 of the emulated host: sets it up, runs /lab/command.sh, reports the exit code and powers off.
# If a step fails the kernel panics, QEMU exits, and emulated-host.sh shows the console.
set -euo pipefail

mount_new() {
    mkdir -p "$2"
    mount -t "$1" -o "$3" "$1" "$2"
}

mount_file_systems() {
    mount_new tmpfs /run mode=755,nosuid,nodev
    mount_new tmpfs /dev/shm mode=1777,nosuid,nodev
    mount_new devpts /dev/pts gid=5,mode=620
    mount_new cgroup2 /sys/fs/cgroup nsdelegate
    ln -s /proc/self/fd /dev/fd
    ln -s /proc/self/fd/0 /dev/stdin
    ln -s /proc/self/fd/1 /dev/stdout
    ln -s /proc/self/fd/2 /dev/stderr

    # The root is small, so every place where programs write is on the work disk.
    install -d -m 1777 /lab/scratch/{tmp,var/tmp}
    install -d -m 700 /lab/scratch/root
    local path
    for path in /tmp /var/tmp /root; do
        mount --bind "/lab/scratch$path" $path
    done
}

mount_shares() {
    local path
    while IFS= read -r -d '' path; do
        if [[ -d /lab/shared$path ]]; then
            mkdir -p "$path"
        elif [[ ! -e $path ]]; then
            install -D /dev/null "$path"
        fi
        mount --bind "/lab/shared$path" "$path"
    done </lab/shares
}

# hold_kvm.py says why. The first CPU limit patches the scheduler in the same way, and a netfilter
# hook's first chain the network stack.
hold_static_keys() {
    local hook
    for hook in prerouting input forward output postrouting; do
        nft "add table inet held; add chain inet held $hook { type filter hook $hook priority 0; }"
    done
    python3 /lab/hold_kvm.py
    echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
    mkdir /sys/fs/cgroup/limited
    echo 100000 >/sys/fs/cgroup/limited/cpu.max
}

# Ports get their names a moment after boot, and no udev runs here to wait for that.
find_port() {
    local file
    until file=$(grep -lxs "$1" /sys/class/virtio-ports/*/name) || [[ -n $file ]]; do
        sleep 0.1
    done
    echo "/dev/$(basename "$(dirname "$file")")"
}

# Whenever any CPU restores its FPU state, QEMU rewrites CPU 0's flags without a lock. Those flags also
# hold its virtualization state, so a VM that ran on CPU 0 would sooner or later panic the host.
move_to_other_cpus() {
    echo 1 >/sys/devices/system/cpu/cpu1/online
    echo 1 >/sys/devices/system/cpu/cpu2/online
    taskset --pid --cpu-list 1,2 1 >/dev/null
}

mount_file_systems
mount_shares
modprobe --all kvm_amd nbd tun veth nf_conntrack_netlink \
    nft_{chain_nat,connlimit,ct,fib_inet,limit,masq,nat,redir,reject_inet}
# Switching the keys on patches the kernel too, so until then it has only one CPU.
hold_static_keys
move_to_other_cpus
echo lab >/proc/sys/kernel/hostname
printf '127.0.0.1\tlocalhost lab\n::1\tlocalhost\n' >/etc/hosts
ip link set lo up
ulimit -n 65536

output=$(find_port output)
report=$(find_port report)

# A port can be open only once, so the command gets a pipe: it may reopen /dev/stdout.
mkfifo /run/output
cat /run/output >"$output" &
relay=$!
code=0
setsid --wait bash /lab/command.sh </dev/null &>/run/output || code=$?

# Whatever the command left running may hold the pipe open. Ending it lets the relay drain.
for process in /proc/[0-9]*; do
    pid=${process#/proc/}
    ((pid == 1 || pid == relay)) || kill -KILL "$pid" 2>/dev/null || true
done
timeout 10 tail --pid=$relay --sleep-interval=0.1 --follow /dev/null || true

echo "$code" >"$report"
echo o >/proc/sysrq-trigger
sleep infinity
