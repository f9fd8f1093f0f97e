#!/bin/sh
# Runs in the new root. images.sh has put the kernel's module tree beside this file.
set -eu

cp -r modules /usr/lib/
depmod --all "$(ls modules)"
ln -s python3 /usr/bin/python
mkdir /lab

# All else that the host does at boot is on the work disk, so changing it rebuilds nothing.
cat >/usr/sbin/init <<'EOF'
#!/bin/sh -e
export PATH=/usr/sbin:/usr/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
modprobe virtio_blk
mount -o noatime,nobarrier,noinit_itable /dev/vda /lab
exec bash /lab/init.sh
EOF
chmod 755 /usr/sbin/init
