public class Crash {
    static native void run();

    public static void main(String[] arguments) {
        System.loadLibrary("crash");
        run();
    }
}
