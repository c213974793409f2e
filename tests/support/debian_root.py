"""A fresh Debian 13 that looks like Armbian on an Orange Pi, reached by SSH on loopback.

It is a chroot with its own mounts and processes. systemd is installed but does not run, so units
are enabled and verified there, and a test starts their commands itself.
"""

import contextlib
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from tests.support.i2c import preload_environ
from tests.support.stand_in_board import StandInBoard
from tests.support.system import CACHE, free_port, wait_for_port

_SUITE = "trixie"
_PACKAGES = "ca-certificates,openssh-server,python3,systemd,udev"
_BOOT = """
set -e
mount -t proc proc "$1/proc"
mount --bind "$1/run/boot_id" "$1/proc/sys/kernel/random/boot_id"
mount --bind /dev/pts "$1/dev/pts"
chroot "$1" /usr/sbin/sshd -D -e -o ListenAddress="127.0.0.1:$2" -o UsePAM=yes &
wait
"""
# Does what Armbian's boot script and the kernel would: applies the overlays to a device tree.
_SHUTDOWN = """#!/bin/sh
set -e
. /etc/stand-in-board
dtc -q -@ -o /run/board.dtb - <<END
/dts-v1/;
/ { pins { i2c3_ph_pins: i2c3-ph-pins {}; }; $controller: i2c { status = "disabled"; }; };
END
for name in $(sed -n 's/^user_overlays=//p' /boot/armbianEnv.txt); do
    [ ! -e /boot/overlay-user/$name.dtbo ] ||
        fdtoverlay -i /run/board.dtb -o /run/board.dtb /boot/overlay-user/$name.dtbo
done
[ "$(fdtget /run/board.dtb /i2c status)" = okay ]
node=/sys/bus/platform/devices/$address.i2c/of_node
mkdir -p $node
python3 -c "import sys; sys.stdout.buffer.write(int(sys.argv[1]).to_bytes(4))" \\
    "$(fdtget /run/board.dtb /i2c clock-frequency)" >$node/clock-frequency
echo rebooted >>/run/boot_id
"""
BOARDS = {
    "orangepizero3": {"controller": "i2c3", "address": "5002c00", "architecture": "arm64"},
    "orangepipc": {"controller": "i2c0", "address": "1c2ac00", "architecture": "armhf"},
}


def _mirror():
    """The Debian mirror that this host uses. Elsewhere, debootstrap takes its own default."""
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    return subprocess.run(query, capture_output=True, text=True, check=True).stdout.split()[:1]


def _pristine():
    root, draft = CACHE / _SUITE, CACHE / f"{_SUITE}.draft"
    with FileLock(CACHE / f"{_SUITE}.lock"):
        if not root.exists():
            shutil.rmtree(draft, ignore_errors=True)
            options = ["--variant=minbase", f"--include={_PACKAGES}", _SUITE, draft, *_mirror()]
            subprocess.run(["unshare", "--mount", "debootstrap", *options], check=True)
            shutil.rmtree(draft / "var/cache/apt")
            shutil.rmtree(draft / "var/lib/apt/lists")
            draft.rename(root)
    return root


class DebianRoot:
    def __init__(self, folder, board):
        self.path, self.key, self.ssh_port = folder / "root", folder / "key", free_port()
        folder.mkdir()
        subprocess.run(["cp", "--archive", _pristine(), self.path], check=True)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.key], check=True)
        self.write("/root/.ssh/authorized_keys", self.key.with_suffix(".pub").read_text())
        self._lend_the_network()
        self._dress_as_armbian(board)
        self._stack = contextlib.ExitStack()

    def _lend_the_network(self):
        settings = ["/etc/resolv.conf", "/etc/pip.conf", "/etc/ssl/certs/ca-certificates.crt"]
        for path in filter(Path.exists, map(Path, settings)):
            self.write(path, path.read_text())
        self.write("/etc/dpkg/dpkg.cfg.d/quick", "force-unsafe-io\n")
        self.write("/etc/apt/apt.conf.d/quick", 'Acquire::Languages "none";\n')

    def _dress_as_armbian(self, board):
        facts = BOARDS[board]
        self.write(
            "/etc/armbian-release", f'# DO NOT EDIT\nBOARD={board}\nBOARD_NAME="Orange Pi"\n'
        )
        self.write("/boot/armbianEnv.txt", "verbosity=1\nuser_overlays=fan\n")
        self.write("/etc/default/cpufrequtils", "MIN_SPEED=480000\nGOVERNOR=ondemand\n")
        self.write("/sys/devices/system/cpu/cpufreq/policy0/scaling_governor", "ondemand\n")
        self.write("/etc/stand-in-board", "".join(f"{k}={v}\n" for k, v in facts.items()))
        self.write("/run/boot_id", "booted\n")
        self.write("/usr/sbin/shutdown", _SHUTDOWN, 0o755)
        self.write(
            "/usr/local/bin/dpkg",
            f'#!/bin/sh\n[ "$*" = --print-architecture ] || exec /usr/bin/dpkg "$@"\n'
            f"echo {facts['architecture']}\n",
            0o755,
        )
        self.at("/run/sshd").mkdir(exist_ok=True)

    def plug_in_the_bench(self):
        """The stand-in ESP32 and INA219, under the names that udev would give them."""
        inside, preload = "/dev/stand-in", preload_environ()
        self.at(inside).mkdir()
        board = self._stack.enter_context(StandInBoard(self.at(inside)))
        for name, path in {"esp32": board.port, "i2c": board.bus.path}.items():
            path.chmod(0o666)
            self.at(f"/dev/joulegate-{name}").symlink_to(f"{inside}/{path.name}")
        shutil.copy(preload["LD_PRELOAD"], self.at(f"{inside}/i2c.so"))
        for module in ("i2c_wire.py", "modem_lines.py"):
            shutil.copy(Path(__file__).with_name(module), self.at(inside))
        self.write("/etc/environment", f"LD_PRELOAD={inside}/i2c.so\nI2C_WIRE_FOLDER={inside}\n")
        (hook,) = self.path.glob("etc/python3.*/sitecustomize.py")
        hook.write_text(
            f"import fcntl, sys; sys.path.append({inside!r})\n"
            "import modem_lines; fcntl.ioctl = modem_lines.ioctl\n"
        )
        return board

    def __enter__(self):
        # The namespace's first process stays outside the chroot. That is how systemctl, udevadm
        # and Ansible tell that they are in one, and everything inside ends when it does.
        unshare = ["unshare", "--mount", "--pid", "--kill-child", "sh", "-c", _BOOT, "sh"]
        self._namespace = self._start([*unshare, self.path, str(self.ssh_port)])
        wait_for_port(self.ssh_port, self._namespace)
        return self

    def __exit__(self, *_):
        self._namespace.kill()
        self._stack.close()
        shutil.rmtree(self.path)

    def _start(self, command):
        process = self._stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL))
        self._stack.callback(process.kill)
        return process

    def at(self, path):
        return self.path / str(path).lstrip("/")

    def write(self, path, text, mode=0o644):
        self.at(path).parent.mkdir(parents=True, exist_ok=True)
        self.at(path).unlink(missing_ok=True)
        self.at(path).write_text(text)
        self.at(path).chmod(mode)

    def _inside(self, script):
        namespaces = f"/proc/{self._namespace.pid}/ns"
        enter = ["nsenter", f"--mount={namespaces}/mnt", f"--pid={namespaces}/pid_for_children"]
        clean = ["env", "-i", "PATH=/usr/local/bin:/usr/sbin:/usr/bin", "LANG=C.UTF-8"]
        return [*enter, "chroot", self.path, *clean, "bash", "-ec", script]

    def run(self, script, check=True):
        """Run a script inside, as root. Its `stdout` holds both streams."""
        done = subprocess.run(
            self._inside(script), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert done.returncode == 0 or not check, f"{script}\n{done.stdout}"
        return done

    def start(self, script):
        """Start a script inside. It ends with the root."""
        return self._start(self._inside(script))

    def unit_command(self, unit):
        """A script that does what systemd would to start a service, as near as a shell can."""
        text = self.at(f"/etc/systemd/system/{unit}").read_text().replace("\\\n", " ")
        lines = [line.split("=", 1) for line in text.splitlines() if "=" in line]
        settings = dict(lines)
        files = [value.lstrip("-") for name, value in lines if name == "EnvironmentFile"]
        files.append("/etc/environment")  # for the stand-in meter
        user = settings.get("User", "nobody" if "DynamicUser" in settings else "root")
        groups = ",".join(settings.get("SupplementaryGroups", "").split())
        return (
            "".join(f"set -a; [ ! -e {file} ] || . {file}; " for file in files)
            + f"cd {settings.get('WorkingDirectory', '/')}; "
            + f"exec setpriv --reuid={user} --regid=$(id -g {user}) "
            + (f"--groups={groups} " if groups else "--init-groups ")
            + settings["ExecStart"]
        )

    def reload_sshd(self):
        """What `systemctl reload ssh` would do."""
        self.run("pid=$(cat /run/sshd.pid); rm /run/sshd.pid; kill -HUP $pid")
        self.run("until [ -s /run/sshd.pid ]; do sleep 0.05; done")

    @property
    def _ssh_options(self):
        return (
            f"-F none -o UserKnownHostsFile={self.key}.hosts -o StrictHostKeyChecking=accept-new "
            "-o IdentitiesOnly=yes"
        )

    @property
    def ssh(self):
        where = ["-i", self.key, "-p", str(self.ssh_port), "127.0.0.1"]
        return ["ssh", *self._ssh_options.split(), *where]

    @property
    def inventory(self):
        return {
            "ansible_host": "127.0.0.1",
            "ansible_port": self.ssh_port,
            "ansible_user": "root",
            "ansible_ssh_private_key_file": str(self.key),
            "ansible_ssh_common_args": self._ssh_options,
        }
