#!/bin/sh
# Provides one thing that pip cannot, unless it is there already. Run from the checkout's root.
# Usage: provide.sh venv PYTHON | libpython | icarus | verilator
set -eu

venv=$PWD/.venv
# Neither simulator runs from a path with a space in it.
case $venv in
*' '*) store=${XDG_DATA_HOME:-$HOME/.local/share}/fxbss ;;
*) store=$venv ;;
esac
unpacked=$store/debian

fail() {
    echo "Error: $*" >&2
    exit 2
}

have() {
    [ -x "$venv/bin/$1" ] || command -v "$1" >/dev/null
}

install_as_root() {
    have apt-get && [ "$(id -u)" = 0 ] || return 1
    echo "Installing $1 with apt-get ..."
    # An unreachable source among several fails the update but need not fail the install.
    apt-get -qq update || true
    DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "$1" >/dev/null
}

# Needs no root: the package lists are private, and the files go into our own folder.
unpack() (
    have apt-get || exit 1
    echo "Unpacking Debian's $1 into $unpacked ..."
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 130' INT TERM
    mkdir -p "$scratch/lists/partial" "$unpacked" && cd "$scratch" || exit 1
    private_apt() {
        apt-get -qq -o Dir::State::Lists="$scratch/lists" -o Dir::Cache="$scratch" "$@"
    }
    private_apt update || true
    private_apt download "$1" && dpkg -x ./*.deb "$unpacked"
)

provide_venv() {
    "$venv/bin/python" -m pip --version >/dev/null 2>&1 && return
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "fxbss needs Python 3.11 or later; name one with: make PYTHON=python3.11 setup"
    if "$1" -c 'import ensurepip' 2>/dev/null; then
        "$1" -m venv "$venv"
        return
    fi
    # Debian's Python comes without the means to put pip into an environment.
    unpack python3-pip-whl || fail "venv is incomplete; install it with: sudo apt-get install python3-venv"
    "$1" -m venv --without-pip "$venv"
    for wheel in "$unpacked"/usr/share/python-wheels/pip-*.whl; do
        "$venv/bin/python" "$wheel/pip" install --quiet --no-index "$wheel"
    done
}

# cocotb loads Python into the simulator as a shared library, which Debian packages apart.
provide_libpython() {
    "$venv/bin/find_libpython" >/dev/null 2>&1 && return
    package=$("$venv/bin/python" -c 'import sys; print("libpython%d.%d" % sys.version_info[:2])')
    install_as_root "$package" && return
    unpack "$package" ||
        fail "Python has no shared library; install it with: sudo apt-get install $package"
    ln -sf "$unpacked"/usr/lib/*/"$package".so.1.0 "$venv/lib/"
}

provide_icarus() {
    have iverilog && have vvp && return
    install_as_root iverilog && return
    unpack iverilog || fail "Icarus Verilog was not found; install it with: $(icarus_command)"
    libraries=$(echo "$unpacked"/usr/lib/*/ivl)
    launcher iverilog -B "$libraries"
    launcher vvp -M "$libraries"
}

# Icarus looks for its libraries under /usr unless an option names their folder.
launcher() {
    cat >"$venv/bin/$1" <<LAUNCHER
#!/bin/sh
exec "$unpacked/usr/bin/$1" $2 "$3" "\$@"
LAUNCHER
    chmod +x "$venv/bin/$1"
}

icarus_command() {
    if have brew || [ "$(uname)" = Darwin ]; then echo "brew install icarus-verilog"
    elif have dnf; then echo "sudo dnf install iverilog"
    elif have pacman; then echo "sudo pacman -S iverilog"
    elif have apt-get; then echo "sudo apt-get install iverilog"
    else echo "micromamba install -c conda-forge iverilog"
    fi
}

# Debian's Verilator is older than cocotb accepts.
provide_verilator() {
    [ -x "$venv/bin/verilator" ] && return
    prefix=$store/verilator
    if [ ! -x "$prefix/bin/verilator" ]; then
        have micromamba || fail "micromamba was not found; install it with:" \
            '"${SHELL}" <(curl -L micro.mamba.pm/install.sh)'
        echo "Installing Verilator from conda-forge into $prefix ..."
        micromamba create --quiet --yes --prefix "$prefix" --override-channels \
            --channel conda-forge 'verilator>=5.036'
    fi
    # Its makefiles call the compiler that came with it by name.
    for tool in "$prefix"/bin/*-c++ "$prefix"/bin/*-clang++ "$prefix"/bin/*-ar "$prefix/bin/verilator"; do
        if [ -x "$tool" ]; then ln -sf "$tool" "$venv/bin/"; fi
    done
}

thing=$1
shift
"provide_$thing" "$@"
