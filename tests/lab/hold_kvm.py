"""Keeps KVM's static keys switched on until the emulated host stops.

The kernel patches its own code whenever the first vCPU of some kind appears or the last one goes.
A multi-threaded QEMU can run such code half patched, and the kernel then panics.
"""

import fcntl
import os
import signal
import struct

CREATE_VM, CREATE_IRQCHIP, CREATE_VCPU, SET_MSRS = 0xAE01, 0xAE60, 0xAE41, 0x4008AE89
APIC_BASE_MSR, APIC_DISABLED = 0x1B, 0xFEE00000

kvm = os.open("/dev/kvm", os.O_RDWR)
without_apic = fcntl.ioctl(fcntl.ioctl(kvm, CREATE_VM), CREATE_VCPU, 0)

machine = fcntl.ioctl(kvm, CREATE_VM)
fcntl.ioctl(machine, CREATE_IRQCHIP)
disabled_in_software = fcntl.ioctl(machine, CREATE_VCPU, 0)
disabled_in_hardware = fcntl.ioctl(machine, CREATE_VCPU, 1)
fcntl.ioctl(disabled_in_hardware, SET_MSRS, struct.pack("QQQ", 1, APIC_BASE_MSR, APIC_DISABLED))

if os.fork() == 0:
    signal.pause()
