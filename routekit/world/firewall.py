"""Close a container's listening ports to all but its own loopback, and leave its outgoing connections open.

CARLA and the Traffic Manager bind every interface. This adds a routing rule that discards whatever would leave
from a port below the range that outgoing connections use, so no connection from outside is ever answered. The
kernel routes local traffic first. It runs as a script, with CAP_NET_ADMIN, before the slot's first job.
"""

import errno
import os
import socket
import struct
from pathlib import Path

# From linux/netlink.h, linux/rtnetlink.h and linux/fib_rules.h.
RTM_NEWRULE, REQUEST_ACK_CREATE = 32, 0x1 | 0x4 | 0x400
FR_ACT_BLACKHOLE, FRA_PRIORITY, FRA_SPORT_RANGE = 6, 6, 23
HEADER = struct.Struct("IHHII")


def close_listening_ports() -> None:
    first_outgoing = int(Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()[0])
    for family in (socket.AF_INET, socket.AF_INET6):
        rule = struct.pack("B6xB4x", family, FR_ACT_BLACKHOLE)
        rule += struct.pack("HHI", 8, FRA_PRIORITY, 1)
        rule += struct.pack("HHHH", 8, FRA_SPORT_RANGE, 1, first_outgoing - 1)
        with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as kernel:
            kernel.send(HEADER.pack(HEADER.size + len(rule), RTM_NEWRULE, REQUEST_ACK_CREATE, 1, 0) + rule)
            error = -struct.unpack_from("i", kernel.recv(4096), HEADER.size)[0]
        no_ipv6 = family == socket.AF_INET6 and error in (errno.EAFNOSUPPORT, errno.EOPNOTSUPP)
        if error and not no_ipv6:
            raise OSError(error, os.strerror(error))


if __name__ == "__main__":
    close_listening_ports()
