// The base of the user's class, and the loop that runs it.

interface StepMetaInterface {}

interface StepDataInterface {}

class UserDefinedJavaClassData implements StepDataInterface {
    RowMetaInterface inputRowMeta, outputRowMeta;
}

/** An input or an output. */
class RowSet {
    RowMetaInterface schema;
    WireReader reader;
    WireWriter writer;
    boolean isUsed;

    RowMetaInterface getRowMeta() { return schema; }
}

abstract class TransformClassBase {
    enum Fields { In, Out, Info }

    private static final int FAULTS = 2, FIRST_TARGET = 3;
    // The user's constructors may already need these.
    private static String stepName;
    private static java.util.Map<String, String> stepVariables, stepParameters;
    private static final java.util.Map<String, RowSet> stepInputs = new java.util.LinkedHashMap<>(),
        stepTargets = new java.util.HashMap<>();
    private static final java.util.List<RowSet> stepPorts = new java.util.ArrayList<>();
    private static RowSet mainInput;
    private static long rowsTaken, rowsGiven, errorCount, timeLimit;
    private static final java.util.concurrent.atomic.AtomicLong rowsMoved = new java.util.concurrent.atomic.AtomicLong();
    private static boolean clearsRows, hasStopped;

    protected boolean first = true;
    protected final TransformClassBase parent = this;
    protected final UserDefinedJavaClassData data = new UserDefinedJavaClassData();
    private final java.util.Map<Fields, java.util.Map<String, FieldHelper>> fieldHelpers = new java.util.EnumMap<>(Fields.class);

    TransformClassBase() {
        data.inputRowMeta = mainInput.schema;
        data.outputRowMeta = stepPorts.get(0).schema.clone();
    }

    public abstract boolean processRow(StepMetaInterface meta, StepDataInterface data) throws KettleException;
    public boolean init(StepMetaInterface meta, StepDataInterface data) { return true; }
    public void dispose(StepMetaInterface meta, StepDataInterface data) {}
    public boolean initImpl(StepMetaInterface meta, StepDataInterface data) { return true; }
    public void disposeImpl(StepMetaInterface meta, StepDataInterface data) {}

    public Object[] getRow() throws KettleException {
        Object[] row = getRowFrom(mainInput);
        if (row != null) rowsTaken++;
        return row;
    }

    public Object[] getRowFrom(RowSet input) throws KettleStepException {
        Object[] row = input.reader.row(input.schema);
        if (row != null) noteProgress();
        return row;
    }

    private static void noteProgress() { rowsMoved.setOpaque(rowsMoved.getPlain() + 1); }

    public RowMetaInterface getInputRowMeta() { return data.inputRowMeta; }
    public RowSet findInfoRowSet(String tag) throws KettleException { return tagged(stepInputs, tag); }
    public RowSet findTargetRowSet(String tag) throws KettleException { return tagged(stepTargets, tag); }

    private static RowSet tagged(java.util.Map<String, RowSet> sets, String tag) throws KettleException {
        if (!sets.containsKey(tag)) throw new KettleException("no step has the tag " + tag);
        return sets.get(tag);
    }

    public FieldHelper get(Fields kind, String name) throws KettleStepException {
        return fieldHelpers.computeIfAbsent(kind, k -> new java.util.HashMap<>()).computeIfAbsent(name, n -> {
            if (kind == Fields.Info)
                for (RowSet input : stepInputs.values())
                    if (input.schema.indexOfValue(n) >= 0) return new FieldHelper(input.schema, n);
            return new FieldHelper(kind == Fields.Out ? data.outputRowMeta : kind == Fields.In ? data.inputRowMeta : new RowMeta(), n);
        });
    }

    public Object[] createOutputRow(Object[] row, int size) {
        return clearsRows ? RowDataUtil.allocateRowData(size) : RowDataUtil.createResizedCopy(row, size);
    }

    public void putRow(RowMetaInterface schema, Object[] row) throws KettleStepException {
        if (!stepTargets.isEmpty() && !stepPorts.get(0).isUsed)
            throw new KettleStepException("putRow has nowhere to go, since every hop leads to a target; use putRowTo");
        putRowTo(schema, row, stepPorts.get(0));
    }

    public void putRowTo(RowMetaInterface schema, Object[] row, RowSet target) throws KettleStepException {
        if (schema.size() != target.schema.size())
            throw new KettleStepException("a row has " + schema.size() + " fields, but the step declares " + target.schema.size());
        target.writer.row(target.schema, row);
        rowsGiven++;
        noteProgress();
    }

    public void putError(RowMetaInterface schema, Object[] row, long count, String message, String field, String code)
            throws KettleStepException {
        RowSet faults = stepPorts.get(FAULTS);
        if (!faults.isUsed) throw new KettleStepException(message);
        Object[] fault = {count, message, field, code};
        faults.writer.row(faults.schema, RowDataUtil.addRowData(row.clone(), mainInput.schema.size(), fault));
    }

    // What the classes that formulas.c writes call.
    interface RowFormulas { Object fill(Object[] row) throws Exception; }

    static Object widened(Object value) { return value instanceof Integer ? (Object) (long) (Integer) value : value; }

    final boolean computeRow(RowFormulas formulas) throws KettleException {
        Object[] given = getRow();
        if (given == null) return false;
        try {
            Object[] row = createOutputRow(given, data.outputRowMeta.size());
            Object passes = formulas.fill(row);
            if (!(passes instanceof Boolean)) throw new KettleException("the condition gave " + passes + ", which is no boolean");
            putRowTo(data.outputRowMeta, row, (Boolean) passes ? stepPorts.get(0) : stepTargets.get("else"));
        } catch (Exception e) {
            putError(data.inputRowMeta, given, 1, e.toString(), null, "UJE001");
        }
        return true;
    }

    public void setOutputDone() {}
    public void stopAll() { hasStopped = true; }
    public boolean isStopped() { return hasStopped; }
    public void setErrors(long count) { errorCount = count; }
    public long getErrors() { return errorCount; }
    public long getLinesRead() { return rowsTaken; }
    public long getLinesWritten() { return rowsGiven; }
    public int getCopy() { return 0; }
    public String getStepname() { return stepName; }

    public String getParameter(String tag) { return stepParameters.get(tag); }
    public String getVariable(String name) { return stepVariables.get(name); }
    public String getVariable(String name, String fallback) { return stepVariables.getOrDefault(name, fallback); }
    public void setVariable(String name, String value) { stepVariables.put(name, value); }

    public String environmentSubstitute(String text) {
        if (text == null) return null;
        return java.util.regex.Pattern.compile("\\$\\{(.+?)\\}|%%(.+?)%%").matcher(text).replaceAll(found ->
            java.util.regex.Matcher.quoteReplacement(
                getVariable(found.group(found.group(1) == null ? 2 : 1), found.group())));
    }

    public void logMinimal(String text) { System.err.println(stepName + ": " + text); }
    public void logBasic(String text) { logMinimal(text); }
    public void logError(String text) { logMinimal(text); }
    public void logError(String text, Throwable cause) { logMinimal(text + ": " + cause); }
    // The finer levels are never on, and these counters are not reported.
    public void logDetailed(String text) {}
    public void logDebug(String text) {}
    public void logRowlevel(String text) {}
    public boolean checkFeedback(long rows) { return false; }
    public void incrementLinesInput() {}
    public void incrementLinesOutput() {}
    public void incrementLinesUpdated() {}
    public void incrementLinesSkipped() {}
    public void incrementLinesRejected() {}

    private static void readSetup(String[] files, java.io.OutputStream out) throws java.io.IOException {
        WireReader setup = new WireReader(files[0]);
        stepName = setup.text();
        clearsRows = setup.count() != 0;
        timeLimit = setup.count();
        stepVariables = setup.pairs();
        stepParameters = setup.pairs();
        for (int i = 2; i < files.length; i++) {
            RowSet input = new RowSet();
            String tag = setup.text();
            input.schema = setup.schema();
            input.reader = new WireReader(files[i]);
            if (tag == null) mainInput = input;
            else stepInputs.put(tag, input);
        }
        for (int i = 0, count = setup.count(); i < count; i++) {
            RowSet port = new RowSet();
            String tag = setup.text();
            port.isUsed = setup.count() != 0;
            port.schema = setup.schema();
            port.writer = new WireWriter(out, i);
            stepPorts.add(port);
            if (i >= FIRST_TARGET) stepTargets.put(tag, port);
        }
    }

    private static void runToTheEnd() throws KettleException {
        TransformClassBase step = new Processor();
        StepMetaInterface meta = new StepMetaInterface() {};
        if (!step.init(meta, step.data)) throw new KettleException("init returned false");
        try {
            while (!hasStopped && step.processRow(meta, step.data)) continue;
        } finally {
            step.dispose(meta, step.data);
        }
        if (errorCount > 0 || hasStopped) throw new KettleException("the code stopped the run");
    }

    private static String describeFailure(Throwable failure) {
        String place = rowsTaken > 0 ? "row " + rowsTaken + ": " : "";
        for (StackTraceElement frame : failure.getStackTrace())
            if (frame.getClassName().equals("Processor"))
                return place + "line " + frame.getLineNumber() + " of the Java code: " + failure;
        return place + failure;
    }

    /** Ends the JVM once the code has computed for too long without taking or giving a row. */
    private static void watch(Thread main, java.io.OutputStream out) {
        for (long seen = -1, since = 0;; java.util.concurrent.locks.LockSupport.parkNanos(250_000_000)) {
            long now = java.lang.management.ManagementFactory.getThreadMXBean().getThreadCpuTime(main.getId());
            long moved = rowsMoved.get();
            if (seen != moved) since = now;
            seen = moved;
            if (now - since < timeLimit * 1_000_000_000) continue;
            Throwable failure = new KettleException("the code computed for more than its time_limit of " + timeLimit + " s on one row");
            failure.setStackTrace(main.getStackTrace());
            synchronized (out) {
                report(failure, out);
                WireWriter.block(out, WireWriter.END, 0, new byte[0], 0);
                Runtime.getRuntime().halt(0);
            }
        }
    }

    private static void report(Throwable failure, java.io.OutputStream out) {
        byte[] text = describeFailure(failure).getBytes(java.nio.charset.StandardCharsets.UTF_8);
        WireWriter.block(out, WireWriter.FAILED, 0, text, text.length);
    }

    /** The files are the setup, the output and then each input. */
    static void launch(String[] files) {
        try (java.io.OutputStream out = new java.io.FileOutputStream(files[1])) {
            readSetup(files, out);
            Thread main = Thread.currentThread(), watcher = new Thread(() -> watch(main, out));
            watcher.setDaemon(true);
            watcher.start();
            try {
                runToTheEnd();
                for (RowSet port : stepPorts) port.writer.flush();
            } catch (Throwable failure) {
                report(failure, out);
            }
            WireWriter.block(out, WireWriter.END, 0, new byte[0], 0);
        } catch (java.io.IOException e) {
            throw new java.io.UncheckedIOException(e);
        }
        System.exit(0);
    }
}
