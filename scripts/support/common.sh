# shellcheck shell=bash
# Shared by the scripts: where things are, and installing what is missing.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
target=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")
export CARGO_TARGET_DIR=$target
PATH=$PATH:${CARGO_HOME:-${HOME:-}/.cargo}/bin

log() { printf '%s\n' "devmap: $*" >&2; }
die() { log "error: $*"; exit 1; }
bad_usage() { log "error: $*; try --help"; exit 2; }

# Prints the comment at the top of the calling script.
help() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; exit 0; }

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }
is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }

apt_get() {
  local as_root=()
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "run as root, as there is no sudo: apt-get $*"
    as_root=(sudo)
  fi
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq \
    -o DPkg::Lock::Timeout=300 -o DPkg::Use-Pty=0 "$@" >&2
}

refresh_apt() {
  [[ -n ${apt_is_fresh:-} ]] || apt_get update || log "could not refresh the package lists"
  apt_is_fresh=1
}

apt_offers() {
  is_installed "$1" && return
  refresh_apt
  [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]
}

# Each argument is PACKAGE or PACKAGE:PROGRAM. On Debian and Ubuntu the package is installed.
# Elsewhere the program, if one is named, must be there already.
need() {
  local item missing=()
  for item; do
    if [[ $item == *:* ]] && command -v "${item#*:}" >/dev/null; then
      continue
    elif has_apt; then
      is_installed "${item%:*}" || missing+=("${item%:*}")
    elif [[ $item == *:* ]]; then
      missing+=("${item#*:} (Debian's ${item%:*})")
    fi
  done
  ((${#missing[@]})) || return 0
  has_apt || die "please install: ${missing[*]}"
  for item in "${missing[@]}"; do
    apt_offers "$item" || die "this system's packages have no $item; add a source that has it"
  done
  log "installing ${missing[*]}"
  apt_get install -y --no-install-recommends "${missing[@]}"
}

# Prints the llvm-config of major version $1, found as the build finds it.
llvm_config() {
  local variable=LLVM_SYS_${1}1_PREFIX program
  for program in ${!variable:+"${!variable}/bin/llvm-config"} "llvm-config-$1" llvm-config; do
    if [[ $("$program" --version 2>/dev/null) == "$1".* ]]; then
      echo "$program"
      return
    fi
  done
  return 1
}

llvm_bin() { "$(llvm_config "$1")" --bindir; }

has_llvm() {
  llvm_config "$1" >/dev/null && [[ -x $(llvm_bin "$1")/clang ]] &&
    [[ -e $("$(llvm_config "$1")" --includedir)/llvm/IR/Module.h ]]
}

need_llvm() {
  command -v cargo >/dev/null || die "please install Rust 1.91 or later, for example with rustup"
  need g++:c++ util-linux:flock
  has_llvm "$1" && return
  has_apt || die "please install LLVM $1 with its headers and clang, or set LLVM_SYS_${1}1_PREFIX"
  need "llvm-$1-dev" "llvm-$1" "clang-$1"
}

# Prints the package that lets LLVM $1 offload. Debian's libomp packages exclude each other, so 22
# has only its own libomptarget, beside 19's libomp.
openmp_package() {
  if (($1 < 22)); then echo "libomp-$1-dev"; else echo "liboffload-$1-dev"; fi
}

# Python serves only checks and benchmarks. Installs requirements-$1.txt and sets `python`.
need_python() {
  local list=$root/scripts/support/requirements-$1.txt venv=$target/venv
  need python3:python3
  python3 -c 'import ensurepip' 2>/dev/null || need python3-venv
  python=$venv/bin/python
  [[ -x $python ]] || python3 -m venv "$venv"
  cmp -s "$list" "$venv/$1.txt" && return
  log "installing into $venv: $(xargs <"$list")"
  "$python" -m pip install --quiet --requirement "$list" >&2
  cp "$list" "$venv/$1.txt"
}

need_data() {
  [[ -d ${DEVMAP_DATA:-}/devmap/kernels_ir ]] ||
    die "set DEVMAP_DATA to the folder that holds devmap/cgo17-amd.csv; see docs/model-card.md"
  DEVMAP_DATA=$(realpath "$DEVMAP_DATA")
}

# Installs for LLVM $1 under the target folder, and sets `stage`.
install_stage() {
  stage=$target/stage-$1
  "$root/scripts/install" --prefix "$stage" --llvm "$@"
}
