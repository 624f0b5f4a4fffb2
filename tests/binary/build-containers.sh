#!/usr/bin/env bash
# Builds the sample's sources for macOS and Windows, with LLVM's tools alone, in the folder that it is given.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"
cp "$here"/../../explorer/samples/dwarf/stock.[ch] "$here"/sources/start.cpp .

# compile FOLDER TARGET OPTIONS...
compile() {
    local folder=$1 target=$2
    shift 2
    mkdir -p "$folder"
    for source in stock.c start.cpp; do
        clang --target="$target" -O2 -w -ffreestanding -fno-exceptions -fno-rtti -fno-stack-protector \
            -Dnoipa=noinline "$@" -c $source -o "$folder/${source%.*}.o"
    done
}

# link_for_macos FOLDER ARCH OUTPUT OPTIONS...
link_for_macos() {
    local folder=$1 arch=$2 output=$3
    shift 3
    ld64.lld-14 -arch "$arch" -platform_version macos 11.0 11.0 "$@" "$PWD/$folder"/{stock,start}.o -o "$folder/$output"
    dsymutil-19 "$folder/$output"
}

for arch in arm64 x86_64; do
    compile $arch $arch-apple-macos11 -g
    link_for_macos $arch $arch shop -dead_strip
    link_for_macos $arch $arch libshop.dylib -dylib
    llvm-ar-19 --format=darwin rcs $arch/libshop.a $arch/{stock,start}.o
done
compile arm64-v5 arm64-apple-macos11 -gdwarf-5
compile i386-macos i386-apple-macos10.12 -g
compile revised arm64-apple-macos11 -g -DREVISED
link_for_macos revised arm64 shop

mkdir -p universal/shop.dSYM/Contents/Resources/DWARF
for name in shop shop.dSYM/Contents/Resources/DWARF/shop libshop.a start.o; do
    llvm-lipo-19 -create {x86_64,arm64}/$name -output universal/$name
done

for arch in x86_64 i686 aarch64; do
    compile $arch-gnu $arch-w64-windows-gnu -gdwarf-4 -ffunction-sections -fdata-sections
    lld-link /lldmingw /debug:dwarf /opt:ref /entry:main /subsystem:console /safeseh:no $arch-gnu/{stock,start}.o \
        /out:$arch-gnu/shop.exe
done
compile msvc x86_64-pc-windows-msvc -gdwarf-4
lld-link /debug:dwarf /dll /noentry /export:restock msvc/{stock,start}.o /out:msvc/shop.dll
llvm-lib-19 msvc/{stock,start}.o /out:msvc/static.lib

compile pdb x86_64-pc-windows-msvc -g -gcodeview
lld-link /debug /dll /noentry /export:restock /export:store,data pdb/{stock,start}.o /out:pdb/shop.dll

mkdir -p link
objcopy --only-keep-debug x86_64-gnu/shop.exe link/shop.debug
objcopy --strip-all --add-gnu-debuglink=link/shop.debug x86_64-gnu/shop.exe link/shop.exe
objcopy -O pe-bigobj-x86-64 x86_64-gnu/stock.o link/big.o
