#!/bin/sh
# Rebuilds the two releases of a thermostat for a Cortex-M4. They were built with arm-none-eabi-gcc 12.2.
set -eu
cd "$(dirname "$0")"
build() {
    output=$1
    shift
    arm-none-eabi-g++ -mcpu=cortex-m4 -mthumb -O2 -g -ffile-prefix-map="$PWD"=. -I. -ffreestanding -fno-exceptions \
        -fno-rtti -ffunction-sections -fdata-sections -nostdlib -T board.ld "$@" \
        -Wl,--gc-sections,--print-memory-usage,--no-warn-rwx-segments,-z,max-page-size=4 \
        app/*.cpp drivers/*.cpp lib/*.cpp -o "$output"
    chmod -x "$output"
}
build thermostat-1.elf -DRELEASE=1
# This release does not fit. The option has the linker write the file in spite of that.
build thermostat-2.elf -DRELEASE=2 -Wl,--noinhibit-exec
