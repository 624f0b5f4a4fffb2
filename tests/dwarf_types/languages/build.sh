#!/bin/sh
# Remakes the objects beside this script. It needs gnat, fp-compiler and PyPI's ziglang.
set -e
cd "$(dirname "$0")"
gcc -c -g pk.ads
fpc -gw3 -Cn sets.pas
python -m ziglang build-obj -fno-compiler-rt -target x86_64-freestanding packed.zig
rm -f pk.ali link*.res ppas.sh
# The folders of the build give way to slashes, so that no offset moves.
python - <<'END'
import gzip, os, re, sys
from pathlib import Path

folders = sorted({os.getcwd(), sys.prefix, str(Path.home())}, key=len, reverse=True)
for path in map(Path, ["pk.o", "sets.o", "packed.o"]):
    data = re.sub("|".join(map(re.escape, folders)).encode(), lambda found: b"/" * len(found[0]), path.read_bytes())
    Path(f"{path}.gz").write_bytes(gzip.compress(data, mtime=0))
    path.unlink()
END
