# Sourced by the scripts here. Makes .venv with the pinned versions, and again whenever the pins change.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

find_python() {
  for candidate in "${PYTHON:-}" python3.11 python3.12 python3.13 python3; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "Fetchyard needs Python 3.11 or newer. Install it, or name it in PYTHON." >&2
  return 1
}

pip_install() {
  "$venv/bin/python" -m pip install --disable-pip-version-check --no-compile --constraint "$root/constraints.txt" "$@"
}

# On Linux the usual torch brings several GB of CUDA libraries, which are useless without a GPU.
install_cpu_torch() {
  [ "$(uname -s)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 || return 0
  local torch
  torch=$(grep '^torch==' "$root/constraints.txt")+cpu
  pip_install --no-deps "$torch" 2>/dev/null ||
    pip_install --no-deps --retries 1 --index-url https://download.pytorch.org/whl/cpu "$torch" ||
    echo "The CPU build of torch is out of reach, so the much larger default build follows."
}

shorten_pip_output() {
  while IFS= read -r line; do
    case $line in
      "Collecting "*) echo "  ${line%% (from*}" ;;
      "Installing collected "*) echo "  Unpacking." ;;
      "Requirement already "* | "Successfully "* | *Downloading* | *"Using cached"* | *━* | *"finished with status"*) ;;
      *) echo "  $line" ;;
    esac
  done
}

# prepare_environment NAME [PIP ARGUMENTS]: NAME tells apart the sets of packages that .venv has.
prepare_environment() {
  local stamp=$venv/.installed-$1 wanted python
  shift
  wanted="$root $(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)"
  [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0
  {
    echo "Setting up $venv. This takes a few minutes, once."
    if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
      python=$(find_python)
      "$python" -m venv --clear "$venv"
    fi
    echo "[1/4] pip"
    pip_install --quiet --upgrade pip
    echo "[2/4] torch"
    install_cpu_torch
    echo "[3/4] Fetchyard and its libraries"
    (cd "$root" && pip_install --editable '.[all]' "$@" 2>&1) | shorten_pip_output
    echo "[4/4] Compiling"
    # pip would use one core and pass over an editable install, and some machines never write bytecode by themselves.
    # A library may hold files for other Pythons, which do not compile.
    "$venv/bin/python" -W ignore -m compileall -qq -j 0 -x '/site-packages/.*/tests/' \
      "$venv/lib" "$root"/{core,worker,api,mcp_bridge,cli,migrations} || true
  } >&2
  echo "$wanted" >"$stamp"
}
