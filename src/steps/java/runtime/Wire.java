// The format of wire.h. These files share one compilation unit with the user's code, so they import
// nothing.

class WireReader {
    private final java.io.InputStream in;
    private java.nio.ByteBuffer buffer = WireWriter.allocate(1 << 16).flip();

    WireReader(String path) throws java.io.IOException { in = new java.io.FileInputStream(path); }

    /** The buffer, with that many bytes in it unless the file ends first. */
    private java.nio.ByteBuffer next(int size) {
        if (buffer.remaining() >= size) return buffer;
        buffer = size > buffer.capacity() ? WireWriter.allocate(size).put(buffer) : buffer.compact();
        try {
            int got = in.readNBytes(buffer.array(), buffer.position(), buffer.remaining());
            return buffer.position(buffer.position() + got).flip();
        } catch (java.io.IOException e) {
            throw new java.io.UncheckedIOException(e);
        }
    }

    int count() { return next(4).getInt(); }

    private byte[] bytes() {
        byte[] bytes = new byte[count()];
        next(bytes.length).get(bytes);
        return bytes;
    }

    private String string() { return new String(bytes(), java.nio.charset.StandardCharsets.UTF_8); }

    String text() { return (String) value(ValueMetaInterface.TYPE_STRING); }

    private Object value(int type) {
        if (next(1).get() == 0) return null;
        switch (type) {
        case ValueMetaInterface.TYPE_STRING: return string();
        case ValueMetaInterface.TYPE_INTEGER: return next(8).getLong();
        case ValueMetaInterface.TYPE_NUMBER: return next(8).getDouble();
        case ValueMetaInterface.TYPE_BOOLEAN: return next(1).get() != 0;
        case ValueMetaInterface.TYPE_BIGNUMBER: return new java.math.BigDecimal(string());
        case ValueMetaInterface.TYPE_BINARY: return bytes();
        default:
            java.time.Instant at = java.time.Instant.ofEpochSecond(next(8).getLong(), next(8).getLong());
            return type == ValueMetaInterface.TYPE_DATE ? java.util.Date.from(at) : java.sql.Timestamp.from(at);
        }
    }

    java.util.Map<String, String> pairs() {
        java.util.Map<String, String> pairs = new java.util.HashMap<>();
        for (int left = count(); left > 0; left--) pairs.put(text(), text());
        return pairs;
    }

    RowMeta schema() {
        RowMeta schema = new RowMeta();
        for (int left = count(); left > 0; left--) {
            String name = text();
            int type = count();
            // JavaType numbers Timestamp 8, and Binary 7.
            ValueMeta field = new ValueMeta(name, type >= 7 ? type + 1 : type, count(), count());
            field.setConversionMask(text());
            field.setDecimalSymbol(text());
            field.setGroupingSymbol(text());
            schema.addValueMeta(field);
        }
        return schema;
    }

    /** Null at the end. As in Kettle, a row has room for some more values. */
    Object[] row(RowMetaInterface schema) {
        if (!next(1).hasRemaining()) return null;
        buffer.get();
        Object[] row = RowDataUtil.allocateRowData(schema.size());
        for (int i = 0; i < schema.size(); i++) row[i] = value(schema.getValueMeta(i).getType());
        return row;
    }
}

class WireWriter {
    static final int FAILED = -2, END = -1;
    private static final int BLOCK_ROWS = 2048, BLOCK_BYTES = 1 << 20;
    private static final long FIRST_SECOND = -62135596800L, END_SECOND = 253402300800L;
    private final java.io.OutputStream out;
    private final int port;
    private java.nio.ByteBuffer buffer = allocate(1 << 16);
    private int rows;

    WireWriter(java.io.OutputStream out, int port) {
        this.out = out;
        this.port = port;
    }

    static java.nio.ByteBuffer allocate(int size) {
        return java.nio.ByteBuffer.allocate(size).order(java.nio.ByteOrder.LITTLE_ENDIAN);
    }

    private java.nio.ByteBuffer room(int size) {
        if (buffer.remaining() < size) buffer = allocate(2 * (buffer.position() + size)).put(buffer.flip());
        return buffer;
    }

    private void bytes(byte[] bytes) { room(4 + bytes.length).putInt(bytes.length).put(bytes); }

    private void string(String text) { bytes(text.getBytes(java.nio.charset.StandardCharsets.UTF_8)); }

    private void moment(java.util.Date date) {
        long second = Math.floorDiv(date.getTime(), 1000L);
        if (second < FIRST_SECOND || second >= END_SECOND)
            throw new IllegalArgumentException(date + " is outside the years 1 to 9999");
        room(16).putLong(second).putLong(date instanceof java.sql.Timestamp
            ? ((java.sql.Timestamp) date).getNanos() : Math.floorMod(date.getTime(), 1000L) * 1000000);
    }

    private void value(ValueMetaInterface field, Object value) {
        room(1).put((byte) (value == null ? 0 : 1));
        if (value == null) return;
        switch (field.getType()) {
        case ValueMetaInterface.TYPE_STRING: string((String) value); break;
        case ValueMetaInterface.TYPE_INTEGER: room(8).putLong(value instanceof Integer ? (Integer) value : (Long) value); break;
        case ValueMetaInterface.TYPE_NUMBER: room(8).putDouble((Double) value); break;
        case ValueMetaInterface.TYPE_BOOLEAN: room(1).put((byte) ((Boolean) value ? 1 : 0)); break;
        case ValueMetaInterface.TYPE_BIGNUMBER: string(((java.math.BigDecimal) value).toPlainString()); break;
        case ValueMetaInterface.TYPE_BINARY: bytes((byte[]) value); break;
        default: moment((java.util.Date) value);
        }
    }

    /** A row that is refused leaves nothing behind. */
    void row(RowMetaInterface schema, Object[] row) throws KettleStepException {
        int start = buffer.position();
        for (int i = 0; i < schema.size(); i++) {
            ValueMetaInterface field = schema.getValueMeta(i);
            try {
                value(field, i < row.length ? row[i] : null);
            } catch (ClassCastException | IllegalArgumentException e) {
                buffer.position(start);
                throw new KettleStepException("field " + field.getName() + " of type " + field.getTypeDesc()
                    + " cannot hold the " + row[i].getClass().getName() + " '" + row[i] + "'");
            }
        }
        if (++rows == BLOCK_ROWS || buffer.position() >= BLOCK_BYTES) flush();
    }

    void flush() {
        if (rows > 0) block(out, port, rows, buffer.array(), buffer.position());
        rows = 0;
        buffer.clear();
    }

    static void block(java.io.OutputStream out, int port, int rows, byte[] bytes, int size) {
        try {
            synchronized (out) {
                out.write(allocate(12).putInt(port).putInt(rows).putInt(size).array());
                out.write(bytes, 0, size);
            }
        } catch (java.io.IOException e) {
            System.err.println("cannot write a temporary file: " + e.getMessage());
            Runtime.getRuntime().halt(1);
        }
    }
}
