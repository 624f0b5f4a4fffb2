#!/bin/sh
# Rebuilds the two samples on x86-64 Linux. They were built with gcc 12.2.
set -eu
cd "$(dirname "$0")"
build() {
    gcc -O2 -g -ffile-prefix-map="$PWD"=. -fno-pie -fno-exceptions -fcf-protection=none -c stock.c $2
    g++ -O2 -g -ffile-prefix-map="$PWD"=. -fno-pie -fno-exceptions -fcf-protection=none -fno-rtti -c till.cpp $2
    gcc -nostdlib -static -Wl,-z,noseparate-code stock.o till.o -o "$1"
    chmod -x "$1"
    rm stock.o till.o
}
build inventory ""
build inventory-revised -DREVISED
# backtrace.txt is gdb's `bt` for inventory, stopped at the first call of record from restock, with
# `set print frame-info location-and-address`.
