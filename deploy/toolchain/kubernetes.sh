# shellcheck shell=bash
# ./dev test kubernetes, and the servers and tools that it needs.

etcd_found() { has etcd; }
etcd_from_conda() { from_conda etcd=3.4.16 etcd; }
apiserver_found() { has kube-apiserver; }
apiserver_from_conda() { from_conda kubernetes-server=1.34.3 kube-apiserver; }
helm_found() { version_at_least 4.0 helm version --short; }
helm_from_conda() { from_conda kubernetes-helm=4.2.0 helm; }
talosctl_found() { version_at_least 1.12 talosctl version --client --short; }
talosctl_from_conda() { from_conda talosctl=1.12.6 talosctl; }
runc_found() { has runc; }
runc_from_system() { from_system 1.1 runc runc; }
systemd_found() { has systemd-analyze; }
systemd_from_system() { if has apt-get; then apt_install systemd; else dnf_install systemd; fi; }

need_kubernetes() {
    provide etcd etcd_found etcd_from_conda
    provide kube-apiserver apiserver_found apiserver_from_conda
    provide "Helm 4" helm_found helm_from_conda
    provide "talosctl 1.12 or later" talosctl_found talosctl_from_conda
    provide runc runc_found runc_from_system
    provide systemd-analyze systemd_found systemd_from_system
}

test_kubernetes() {
    local -x RAMET_VMM=qemu RAMET_TEST_PROGRAMS
    need_kubernetes
    need_postgres
    need_s3
    prepare_virtual_machines
    RAMET_TEST_PROGRAMS=$(bash tests/kubernetes/image.sh)
    say "The chart and host discovery on a real Kubernetes API server, and hostd's pod under runc"
    python_as_root "Running containers and virtual machines" -m pytest tests/kubernetes "$@"
}
