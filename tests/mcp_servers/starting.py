"""Starting the servers in this folder, and watching their processes."""

import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from support import wait_for

from nbagent import Agent

SHOP = [sys.executable, str(Path(__file__).with_name("shop.py"))]
UNRULY = [sys.executable, str(Path(__file__).with_name("unruly.py"))]
OSLO = ("stock.level-now", {"sku": "A-17", "warehouse": "Oslo"})


def trusting(*tools, **options):
    return Agent(tools=tools, approve=lambda call: True, **options)


@contextmanager
def shop_on_loopback(token, port=0, reply="stream"):
    argv = [*SHOP, "http", str(port), token, reply]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            process.kill()


def running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def all_end(pids):
    return wait_for(lambda: not any(map(running, pids)), 20)
