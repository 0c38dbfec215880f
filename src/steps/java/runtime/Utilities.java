// Static helpers that code for Kettle calls.

class RowDataUtil {
    private static final int SPARE = 10;

    static Object[] allocateRowData(int size) { return new Object[size + SPARE]; }
    static Object[] createResizedCopy(Object[] row, int size) {
        return row == null ? allocateRowData(size) : java.util.Arrays.copyOf(row, Math.max(row.length, size + SPARE));
    }
    static Object[] resizeArray(Object[] row, int size) {
        return row != null && row.length >= size ? row : createResizedCopy(row, size);
    }

    static Object[] addValueData(Object[] row, int length, Object value) {
        return addRowData(row, length, new Object[] {value});
    }

    static Object[] addRowData(Object[] row, int length, Object[] values) {
        Object[] wider = resizeArray(row, length + values.length);
        System.arraycopy(values, 0, wider, length, values.length);
        return wider;
    }
}

class Utils {
    static boolean isEmpty(CharSequence text) { return text == null || text.length() == 0; }
    static boolean isEmpty(Object[] values) { return values == null || values.length == 0; }
    static boolean isEmpty(java.util.List<?> values) { return values == null || values.isEmpty(); }
}

class Const extends Utils {
    static final String CR = System.lineSeparator(), FILE_SEPARATOR = java.io.File.separator;

    static String NVL(String text, String fallback) { return isEmpty(text) ? fallback : text; }
    static String trim(String text) { return text == null ? null : text.replaceAll("^[ \t\r\n]+|[ \t\r\n]+$", ""); }
    static int toInt(String text, int fallback) { return parsed(() -> Integer.parseInt(text), fallback); }
    static long toLong(String text, long fallback) { return parsed(() -> Long.parseLong(text), fallback); }
    static double toDouble(String text, double fallback) { return parsed(() -> Double.parseDouble(text), fallback); }

    private static <T> T parsed(java.util.function.Supplier<T> parse, T fallback) {
        try {
            return parse.get();
        } catch (NumberFormatException | NullPointerException e) {
            return fallback;
        }
    }
}

class XMLCheck {
    // As in Kettle, a fault is thrown and false is never given. Nothing outside the text is read.
    static boolean isXMLWellFormed(java.io.InputStream text) throws KettleException {
        try {
            javax.xml.parsers.SAXParserFactory parsers = javax.xml.parsers.SAXParserFactory.newInstance();
            parsers.setFeature("http://xml.org/sax/features/external-general-entities", false);
            parsers.setFeature("http://xml.org/sax/features/external-parameter-entities", false);
            parsers.setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
            parsers.newSAXParser().parse(text, new org.xml.sax.helpers.DefaultHandler());
            return true;
        } catch (javax.xml.parsers.ParserConfigurationException | org.xml.sax.SAXException | java.io.IOException e) {
            throw new KettleException(e);
        }
    }
}
