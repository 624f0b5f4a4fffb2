import java.io.File;
import java.util.*;
import org.graalvm.polyglot.*;
import org.graalvm.polyglot.proxy.*;

/**
 * Prints loads-23.0.tsv: object, type, load, offset and outcome. It needs Sulong 23.0, and loads.c compiled
 * to loads.bc by Sulong's clang with -O1. GraalPy 23.0.0 holds both.
 */
public class Record {
    static final int SHAPE = 7;
    static final long[] STRUCT_OFFSETS = {0, 4, 8, 12, 16, 20, 28, 32, 40, 42, 44, 46, 56, 60, 64};
    static final long[] ARRAY_OFFSETS = {-4, 0, 1, 2, 4, 8, 16};

    static Object point(int x, int y) {
        return ProxyObject.fromMap(Map.of("x", x, "y", y));
    }

    static Map<String, Object> objects() {
        Map<String, Object> objects = new LinkedHashMap<>();
        objects.put("bytes", ProxyArray.fromArray(97, 98, 99, 200, 101, 102));
        objects.put("ints", ProxyArray.fromArray(0xCAFEFEED, 7));
        objects.put("longs", ProxyArray.fromArray(0xCAFEFEED12345678L, 5L));
        objects.put("f32", ProxyArray.fromArray(3.1415927f, -2.5f));
        objects.put("f64", ProxyArray.fromArray(Math.PI, 1e30));
        objects.put("shape", ProxyObject.fromMap(Map.of(
            "tag", 1, "w", 42.5, "pts", ProxyArray.fromArray(point(3, -4), point(5, 6)),
            "raw", ProxyArray.fromArray(1, 2, 3, 4, 5, 250), "a", 5, "b", 9, "e", 1)));
        objects.put("empty", ProxyObject.fromMap(Map.of("zz", 1)));
        return objects;
    }

    static String outcome(Value library, String load, int type, Object object, long offset) {
        try {
            Value value = library.getMember(load).execute(type, object, offset);
            if (load.equals("f32")) return "ok " + (double) value.asFloat();
            return "ok " + (load.equals("f64") ? Double.toString(value.asDouble()) : value.toString());
        } catch (Exception error) {
            return "err " + String.valueOf(error.getMessage()).replace('\n', ' ');
        }
    }

    public static void main(String[] arguments) throws Exception {
        Context.Builder builder = Context.newBuilder("llvm").allowAllAccess(true);
        try (Context context = builder.option("engine.WarnInterpreterOnly", "false").build()) {
            Value library = context.eval(Source.newBuilder("llvm", new File("loads.bc")).build());
            objects().forEach((name, object) -> {
                for (int type = 0; type <= SHAPE; type++) {
                    if ((type == SHAPE) != object instanceof ProxyObject) continue;
                    for (String load : List.of("i8", "i16", "i32", "i64", "f32", "f64"))
                        for (long offset : type == SHAPE ? STRUCT_OFFSETS : ARRAY_OFFSETS)
                            System.out.printf("%s\t%d\t%s\t%d\t%s%n",
                                name, type, load, offset, outcome(library, load, type, object, offset));
                }
            });
        }
    }
}
