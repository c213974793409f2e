#!/bin/bash
# Install what `make test-system` needs. Run it as root on Debian or Ubuntu; a second run is quick.
set -euo pipefail

debian_packages=(
    apache2 apache2-utils iproute2 nginx
    cmake gcc libc6-dev
    debian-archive-keyring debootstrap openssh-client
    binutils-xtensa-lx106 qemu-user
)
# Ubuntu has it only as a snap, and GitHub's image brings one of its own.
command -v chromium >/dev/null || debian_packages+=(chromium)
grep -qx ID=debian /etc/os-release && debian_packages+=(clang-22)
conda_packages=(act=0.2.87 actionlint=1.7.12 mbedtls=4.1.0 shellcheck=0.11.0)
# Under sudo, another user's rustup does not work.
cargo info --help &>/dev/null || conda_packages+=(rust=1.96.0)
# tests/support/system.py looks here too.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/joulegate-tests

stop() {
    echo "install.sh: $*" >&2
    exit 1
}

install_debian_packages() {
    local package missing=()
    for package in "${debian_packages[@]}"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    # Packages start their servers unless this file forbids it.
    if [[ ! -e /usr/sbin/policy-rc.d ]]; then
        trap 'rm -f /usr/sbin/policy-rc.d' EXIT
        install -m 755 /dev/stdin /usr/sbin/policy-rc.d <<<$'#!/bin/sh\nexit 101'
    fi
    # One unreachable source should not stop us; the install fails if a package is not there.
    apt-get -qq -o DPkg::Lock::Timeout=300 update || true
    DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
        install --no-install-recommends "${missing[@]}" >/dev/null
    # Nor should they start at the next boot.
    for package in "${missing[@]}"; do
        case $package in apache2 | nginx) update-rc.d "$package" disable ;; esac
    done
}

install_conda_packages() {
    local stamp=$cache/tools/installed
    [[ -f $stamp && $(<"$stamp") == "${conda_packages[*]}" ]] && return
    command -v micromamba >/dev/null ||
        stop "micromamba is not on PATH. Install it; it fetches ${conda_packages[*]} from conda-forge."
    rm -rf "$cache/tools"
    micromamba create --quiet --yes --prefix "$cache/tools" \
        --override-channels --channel conda-forge "${conda_packages[@]}"
    echo "${conda_packages[*]}" >"$stamp"
}

# Ubuntu 24.04 has no Clang that can compile for Xtensa. There, run Debian's from a root of its own.
borrow_clang() {
    local root=$cache/clang libraries loader
    if [[ ! -d $root ]]; then
        rm -rf "$root.draft"
        unshare --mount debootstrap --variant=minbase --include=clang-22 trixie "$root.draft" >/dev/null
        mv "$root.draft" "$root"
    fi
    libraries=$root/usr/lib/$(uname -m)-linux-gnu
    loader=("$libraries"/ld-linux-*)
    install -m 755 /dev/stdin "$cache/tools/bin/clang-22" <<END
#!/bin/sh
exec "${loader[0]}" --library-path "$libraries:$root/usr/lib/llvm-22/lib" \\
    "$root/usr/lib/llvm-22/bin/clang" "\$@"
END
}

# Debian's source package of cJSON. apt gets lists of its own, so the machine's stay as they are.
fetch_cjson() (
    [[ -f $cache/cjson/cJSON.c ]] && exit
    work=$(mktemp -d) && trap 'rm -rf "$work"' EXIT && cd "$work"
    mkdir -p lists/partial parts "$cache/cjson"
    sed 's/^Types: deb$/Types: deb-src/' /etc/apt/sources.list.d/*.sources >parts/all.sources
    apt=(apt-get -qq -o APT::Sandbox::User=root -o Dir::Etc::SourceList=/dev/null
        -o Dir::Etc::SourceParts="$work/parts" -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work")
    "${apt[@]}" update || true
    "${apt[@]}" source --download-only cjson
    tar -xf cjson_*.orig.tar.* --strip-components=1 -C "$cache/cjson"
)

((EUID == 0)) || stop "run this as root: it installs packages, and the tests make a Debian root."
command -v apt-get >/dev/null || stop "this needs apt, as on Debian or Ubuntu."
install_debian_packages
install_conda_packages
command -v clang-22 >/dev/null || borrow_clang
fetch_cjson
