# A patch for the machine configuration of a worker that is to run sandboxes.
# Talos builds KVM, TUN, nftables and userfaultfd into its kernel. Firecracker needs Talos 1.13 or later.
machine:
  kernel:
    modules:
      # Firecracker's disks. hostd makes its own devices, so none is needed ahead.
      - name: nbd
        parameters: [nbds_max=0]
  sysctls:
    # The next two are Talos's defaults, stated because hostd depends on them or is safer with them.
    # Root may still trace a VMM, to map its memory. At 3 it could not.
    kernel.yama.ptrace_scope: "2"
    # hostd lends each VMM /dev/userfaultfd, so the system call can stay closed.
    vm.unprivileged_userfaultfd: "0"
    # If hostd found it off, it would turn it on for its guests alone, and drop the pods' traffic.
    net.ipv4.ip_forward: "1"
    # A sandbox can hold 4,096 entries, in the table that the node's Services use too.
    net.netfilter.nf_conntrack_max: "1048576"
  nodeLabels:
    ramet.dev/host: "true"
  kubelet:
    extraConfig:
      # The scheduler cannot see the VMs' memory, so other pods keep away. A worker can taint itself only as it joins.
      registerWithTaints:
        - {key: ramet.dev/host, value: "true", effect: NoSchedule}
