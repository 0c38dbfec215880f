// Runs scripts on Rhino. What they see of the step, and every function of ours, stays in the
// parent's engine and is reached through proxies. rhino.js is the other half, and has the protocol.

import java.io.*;
import java.lang.management.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.mozilla.javascript.*;
import org.mozilla.javascript.json.JsonParser;

public class Rhino {
    static final BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    static final OutputStream out = new FileOutputStream(FileDescriptor.out);
    static final PrintStream complaints = System.err;
    static final ByteArrayOutputStream printed = new ByteArrayOutputStream();
    static final java.lang.ref.Cleaner cleaner = java.lang.ref.Cleaner.create();
    static final Queue<Integer> released = new java.util.concurrent.ConcurrentLinkedQueue<>();
    static final Map<String, Script> scripts = new HashMap<>();
    static volatile long runs;
    static Context context;
    static ScriptableObject scope;

    /** An object of the parent's. */
    static class Proxy extends ScriptableObject {
        final int id;

        Proxy(int id) {
            this.id = id;
            setParentScope(scope);
            cleaner.register(this, () -> released.add(id));
        }

        public String getClassName() { return "Object"; }
        public Object get(String name, Scriptable start) { return ask("get", this, name); }
        public Object get(int index, Scriptable start) { return ask("get", this, index); }
        public boolean has(String name, Scriptable start) { return get(name, start) != NOT_FOUND; }
        public boolean has(int index, Scriptable start) { return get(index, start) != NOT_FOUND; }
        public void put(String name, Scriptable start, Object value) { ask("put", this, name, value); }
        public void put(int index, Scriptable start, Object value) { ask("put", this, index, value); }
        public Object getDefaultValue(Class<?> hint) { return ask("primitive", this); }

        public Object[] getIds() {
            String keys = (String) ask("keys", this);
            return keys.isEmpty() ? new Object[0] : Arrays.stream(keys.split("\0"))
                .map(key -> key.matches("\\d+") ? (Object) Integer.valueOf(key) : key).toArray();
        }
    }

    static class FunctionProxy extends Proxy implements Function {
        FunctionProxy(int id) { super(id); }

        public Object call(Context cx, Scriptable within, Scriptable self, Object[] arguments) {
            return ask("call", this, self instanceof Proxy ? self : null, arguments);
        }

        public Scriptable construct(Context cx, Scriptable within, Object[] arguments) {
            throw ScriptRuntime.typeError("this function is no constructor");
        }
    }

    static Object decode(Object given) {
        if (!(given instanceof List)) return given;
        Object value = ((List<?>) given).get(1);
        switch ((String) ((List<?>) given).get(0)) {
        case "undefined": return Undefined.instance;
        case "absent": return Scriptable.NOT_FOUND;
        case "number": return Context.toNumber(value);
        case "wrapper": return Context.toObject(decode(value), scope);
        case "string": return context.getWrapFactory().wrapNewObject(context, scope, value);
        case "date": return context.newObject(scope, "Date", new Object[] {decode(value)});
        case "javaDate": return Context.toObject(new Date(((Number) value).longValue()), scope);
        case "bytes": return Context.toObject(Context.jsToJava(value, byte[].class), scope);
        case "function": return new FunctionProxy(((Number) value).intValue());
        default: return new Proxy(((Number) value).intValue());
        }
    }

    static String tagged(String tag, String json) { return "[\"" + tag + "\"," + json + "]"; }

    static String quoted(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c >= ' ' && c != '"' && c != '\\' && !Character.isSurrogate(c)) json.append(c);
            else json.append("\\u").append(Integer.toHexString(0x10000 | c), 1, 5);
        }
        return json.append('"').toString();
    }

    static String encodeAll(Object array) {
        StringJoiner items = new StringJoiner(",", "[", "]");
        for (int i = 0; i < java.lang.reflect.Array.getLength(array); i++)
            items.add(encode(java.lang.reflect.Array.get(array, i)));
        return items.toString();
    }

    static String encode(Object given) {
        Object value = given instanceof Wrapper ? ((Wrapper) given).unwrap() : given;
        if (value == null || value instanceof Boolean) return String.valueOf(value);
        if (Undefined.isUndefined(value) || value == Scriptable.NOT_FOUND) return tagged("undefined", "0");
        if (value instanceof Proxy) return tagged("object", String.valueOf(((Proxy) value).id));
        // Numbers that a double cannot hold cross as text.
        if (value instanceof java.math.BigDecimal) return quoted(((java.math.BigDecimal) value).toPlainString());
        if (value instanceof java.math.BigInteger || (value instanceof Long && Math.abs((double) (Long) value) >= 0x1p53))
            return quoted(value.toString());
        if (value instanceof Number)
            return Double.isFinite(((Number) value).doubleValue()) ? value.toString() : tagged("number", quoted(value.toString()));
        if (value instanceof Date) return tagged("date", String.valueOf(((Date) value).getTime()));
        if (value instanceof NativeArray) return tagged("array", encodeAll(((NativeArray) value).toArray()));
        if (value.getClass().isArray()) return tagged("array", encodeAll(value));
        if (!(value instanceof Scriptable)) return quoted(value.toString());
        switch (((Scriptable) value).getClassName()) {
        case "Date": return tagged("date", encode(Context.toNumber(value)));
        case "Number": return encode(Context.toNumber(value));
        case "Boolean": return Context.toString(value);
        default: return quoted(Context.toString(value));
        }
    }

    static List<?> exchange(String verb, Object... values) {
        StringJoiner ids = new StringJoiner(",", "[", "]");
        for (Integer id; (id = released.poll()) != null;) ids.add(id.toString());
        String line = "[\"" + verb + "\"," + encodeAll(values) + "," + ids + "," + quoted(printed.toString(StandardCharsets.UTF_8)) + "]\n";
        printed.reset();
        java.lang.ref.Reference.reachabilityFence(values);
        try {
            out.write(line.getBytes(StandardCharsets.UTF_8));
            String answer = in.readLine();
            if (answer == null) Runtime.getRuntime().halt(0);
            return (List<?>) new JsonParser(context, scope).parseValue(answer);
        } catch (IOException | JsonParser.ParseException e) {
            throw new Error(e);
        }
    }

    static Object ask(String verb, Object... values) {
        synchronized (in) {
            List<?> answer = exchange(verb, values);
            if ("throw".equals(answer.get(0))) throw ScriptRuntime.constructError("Error", (String) answer.get(1));
            return decode(answer.get(1));
        }
    }

    static void watch(Thread main, long seconds) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        for (long seen = -1, since = 0;; java.util.concurrent.locks.LockSupport.parkNanos(250_000_000)) {
            long now = threads.getThreadCpuTime(main.getId());
            if (seen != runs || runs == 0) since = now;
            seen = runs;
            if (now - since < seconds * 1_000_000_000) continue;
            complaints.println("the script computed for more than its time_limit of " + seconds + " s on one row");
            Runtime.getRuntime().halt(1);
        }
    }

    /** Whether there is a class of that name or, with no capital in it, a package. It runs none of its code. */
    static boolean exists(String name) {
        if (name.equals(name.toLowerCase(Locale.ROOT)))
            return System.getProperty("java.class.path").contains(":") || ModuleLayer.boot().modules().stream()
                .flatMap(module -> module.getPackages().stream()).anyMatch(own -> (own + ".").startsWith(name + "."));
        return ClassLoader.getSystemResource(name.replace('.', '/') + ".class") != null;
    }

    /** Sets variables, runs scripts, and gives the last one's truth and then the variables asked for. */
    static Object[] run(Map<?, ?> variables, List<?> names, List<?> results) {
        runs++;
        for (Map.Entry<?, ?> entry : variables.entrySet())
            ScriptRuntime.setObjectElem(scope, entry.getKey(), decode(entry.getValue()), context);
        Object[] values = new Object[1 + results.size()];
        for (Object name : names) values[0] = Context.toBoolean(truthOf(scripts.get(name).exec(context, scope)));
        for (int i = 0; i < results.size(); i++) {
            List<?> result = (List<?>) results.get(i);
            Object value = ScriptableObject.getProperty(scope, (String) result.get(0));
            boolean asText = (Boolean) result.get(1) && value instanceof Scriptable && !(value instanceof Proxy);
            values[1 + i] = asText ? Context.toString(value) : value;
        }
        return values;
    }

    static Object truthOf(Object value) {
        return value instanceof Wrapper && ((Wrapper) value).unwrap() instanceof Boolean ? ((Wrapper) value).unwrap() : value;
    }

    static Object obey(List<?> order) {
        Object first = order.get(1);
        switch ((String) order.get(0)) {
        case "watch":
            Thread main = Thread.currentThread();
            new Thread(() -> watch(main, ((Number) first).longValue())).start();
            return null;
        case "exists": return exists((String) first);
        case "compile":
            scripts.put((String) first, context.compileString((String) order.get(2), (String) first, 1, null));
            return null;
        default: return run((Map<?, ?>) first, (List<?>) order.get(2), (List<?>) order.get(3));
        }
    }

    public static void main(String[] unused) {
        System.setIn(InputStream.nullInputStream());
        System.setOut(new PrintStream(printed, true, StandardCharsets.UTF_8));
        System.setErr(System.out);
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            complaints.println("Java failed: " + failure);
            Runtime.getRuntime().halt(1);
        });
        context = Context.enter();
        scope = new ImporterTopLevel(context);
        for (List<?> order = exchange("ready");;) {
            try {
                order = exchange("return", new Object[] {obey(order)});
            } catch (RhinoException e) {
                order = exchange("throw", "line " + e.lineNumber() + ": " + e.details().replaceFirst("^Wrapped ", ""));
            } catch (RuntimeException | StackOverflowError e) {
                order = exchange("throw", e.toString());
            }
        }
    }
}
