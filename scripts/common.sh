# shellcheck shell=bash
# What the scripts share: installing what is missing, building and running the tests.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
# pip compiles no module, so each is compiled when it is first used, and must then be kept.
unset PYTHONDONTWRITEBYTECODE

# Debian's and Ubuntu's names. With NAME:COMMAND, having the command from anywhere is enough.
dev_packages=(
    libc6-dev libbrotli-dev libbz2-dev libcurl4-openssl-dev libdeflate-dev libedit-dev libexpat1-dev
    liblz4-dev liblzma-dev libpcre2-dev libssl-dev libutf8proc-dev libxxhash-dev libyaml-dev
    libzip-dev libzstd-dev zlib1g-dev
)
build_packages=(
    gcc cmake:cmake ninja-build:ninja pkg-config:pkg-config tzdata "${dev_packages[@]}"
)
test_dev_packages=(libcmocka-dev libsnappy-dev)
test_packages=(
    default-jdk-headless:javac libpostgresql-jdbc-java postgresql postgresql-client:psql
    openssl:openssl "${test_dev_packages[@]}"
)

say() {
    echo "==> $*" >&2
}

has_system_package() {
    if [[ $1 == *:* ]]; then
        command -v "${1#*:}" >/dev/null
    else
        dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
    fi
}

need_system_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        has_system_package "$package" || missing+=("${package%:*}")
    done
    ((${#missing[@]})) || return 0

    if ! command -v apt-get >/dev/null; then
        say "This system has no apt-get. Assuming that it has the likes of: ${missing[*]}"
        return 0
    fi
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            say "There is no sudo here. As root, run: apt-get install ${missing[*]}"
            exit 1
        fi
        as_root=(sudo)
    fi
    say "Installing system packages${as_root:+ through sudo}: ${missing[*]}"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    "${apt[@]}" update >&2 || say "Could not update every package list. Trying those at hand."
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" </dev/null >&2
}

# Installs requirements/$1.txt into .venv, unless that was done since the requirements changed.
need_python_packages() {
    local stamp=$venv/installed-$1 wanted
    wanted=$(cat "$root"/requirements/*.txt | cksum)
    if ! "$venv/bin/python" -c 'import pip' 2>/dev/null; then
        python3 -c 'import ensurepip' 2>/dev/null || need_system_packages python3 python3-venv
        say "Creating the Python environment $venv"
        python3 -m venv --clear "$venv"
    fi
    [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return 0

    say "Installing the Python packages of requirements/$1.txt into $venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-input --no-compile \
        --requirement "$root/requirements/$1.txt" >&2
    echo "$wanted" >"$stamp"
}

# Since Debian 13 and Ubuntu 24.04, the zones' older names are a package of their own.
need_old_zone_names() {
    need_system_packages tzdata
    [[ -e /usr/share/zoneinfo/US/Pacific ]] || need_system_packages tzdata-legacy
}

# The S3-compatible server of the tests: MinIO from conda-forge, or else moto.
need_object_server() {
    PATH=$venv/bin:$PATH command -v minio >/dev/null && return 0
    if command -v micromamba >/dev/null; then
        say "Installing MinIO into $venv"
        micromamba create --yes --quiet --prefix "$venv/minio" --channel conda-forge minio-server >&2 &&
            ln -sf ../minio/bin/minio "$venv/bin/minio" && return 0
    fi
    need_python_packages moto
}

# configure FOLDER [CMAKE OPTION...]
configure() {
    need_system_packages "${build_packages[@]}"
    CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$root/$1" --log-level=WARNING \
        -DCMAKE_BUILD_TYPE=Release "${@:2}" >/dev/null
}

# build FOLDER TARGET [CMAKE OPTION...]
build() {
    configure "$1" "${@:3}"
    say "Building in $root/$1"
    cmake --build "$root/$1" --parallel "$(nproc)" --target "$2" >&2
}

# build_for_tests FOLDER [CMAKE OPTION...]
build_for_tests() {
    need_system_packages "${build_packages[@]}" "${test_packages[@]}"
    need_old_zone_names
    need_python_packages test
    need_object_server
    build "$1" all -DTARN_TESTS=ON "${@:2}"
}

# run_ctest FOLDER [CTEST OPTION...]
run_ctest() {
    (cd "$root/$1" && ctest --parallel "$(nproc)" --output-on-failure --no-tests=error \
        --timeout 300 "${@:2}")
}

# run_pytest FOLDER [PYTEST OPTION...]
run_pytest() {
    (cd "$root" && TARN_BINARY=$root/$1/tarn "$venv/bin/python" -m pytest --quiet \
        --numprocesses "$(nproc)" --dist worksteal "${@:2}")
}

# run_module MODULE [ARGUMENT...]. Relative paths among the arguments keep their meaning.
run_module() {
    PYTHONPATH=$root:$root/python exec "$venv/bin/python" -m "$@"
}
