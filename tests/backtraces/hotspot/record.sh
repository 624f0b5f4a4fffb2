#!/bin/sh
# Remakes libcrash.so and the frames of HotSpot's report on it. It needs gcc and a JDK.
gcc -g -shared -fPIC -nostdlib -Wl,-z,noseparate-code -fdebug-prefix-map="$PWD"=. crash.c -o libcrash.so
javac Crash.java
java -XX:ErrorFile=whole.log -XX:-CreateCoredumpOnCrash -Djava.library.path=. -cp . Crash >/dev/null
sed -n '/^# Problematic frame/,+1p; /^Native frames/,/^siginfo/p; /^Registers/,+5p' whole.log >hs_err.txt
rm whole.log Crash.class
