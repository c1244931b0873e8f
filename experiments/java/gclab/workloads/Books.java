package gclab.workloads;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.InflaterInputStream;
import javax.xml.parsers.SAXParserFactory;
import org.apache.fop.apps.FOUserAgent;
import org.apache.fop.apps.FopFactory;
import org.apache.fop.events.EventFormatter;
import org.apache.fop.events.model.EventSeverity;
import org.xml.sax.InputSource;

/** Has FOP lay out books of paragraphs and tables as PDF in memory, and reads their text back from the pages. */
public final class Books extends Application {
    /** A compressed stream whose dictionary has no other entries is a page's content. */
    private static final Pattern PAGE = Pattern.compile("<< /Length \\d+ 0 R /Filter /FlateDecode >>\\s+stream\n");
    private static final Pattern STRING = Pattern.compile("\\(([^)]*)\\)");

    /** A random book in XSL-FO. Only its body has letters, so they can be told from the page numbers. */
    private static final class Manuscript {
        final StringBuilder xml = new StringBuilder();
        final StringBuilder letters = new StringBuilder();
        private final Dice dice;

        Manuscript(Dice dice, int sections) {
            this.dice = dice;
            xml.append("<root xmlns='http://www.w3.org/1999/XSL/Format' font-family='Times' font-size='10pt'><layout-master-set>");
            xml.append("<simple-page-master master-name='page' page-width='148mm' page-height='210mm' margin='15mm'>");
            xml.append("<region-body margin-bottom='10mm'/><region-after extent='6mm'/></simple-page-master></layout-master-set>");
            xml.append("<page-sequence master-reference='page'><static-content flow-name='xsl-region-after'>");
            xml.append("<block text-align='center'><page-number/></block></static-content><flow flow-name='xsl-region-body'>");
            for (int section = 0; section < sections; section++) {
                words("block", "font-size='14pt' font-weight='bold' space-before='12pt' keep-with-next='always'", 3);
                for (int left = 2 + dice.below(4); left > 0; left--) paragraph();
                table();
            }
            xml.append("</flow></page-sequence></root>");
        }

        private void paragraph() {
            xml.append("<block text-align='justify' space-before='4pt'>");
            for (int left = 1 + dice.below(3); left > 0; left--) {
                words(10 + dice.below(40));
                words("inline", "font-style='italic'", 1 + dice.below(4));
            }
            xml.append("</block>");
        }

        private void table() {
            xml.append("<table table-layout='fixed' width='100%' space-before='6pt'>");
            xml.append("<table-column column-width='25%' number-columns-repeated='4'/><table-body>");
            for (int rows = 2 + dice.below(6); rows > 0; rows--) {
                // A row that was split between pages would have its words out of order.
                xml.append("<table-row keep-together.within-page='always'>");
                for (int column = 0; column < 4; column++) {
                    xml.append("<table-cell border='0.5pt solid black' padding='2pt'>");
                    words("block", "", 1 + dice.below(5));
                    xml.append("</table-cell>");
                }
                xml.append("</table-row>");
            }
            xml.append("</table-body></table>");
        }

        private void words(String element, String attributes, int count) {
            xml.append('<').append(element).append(' ').append(attributes).append('>');
            words(count);
            xml.append("</").append(element).append('>');
        }

        private void words(int count) {
            for (int word = 0; word < count; word++) {
                for (int left = 2 + dice.below(7); left > 0; left--) {
                    char letter = (char) ('a' + dice.below(26));
                    xml.append(letter);
                    letters.append(letter);
                }
                xml.append(' ');
            }
        }
    }

    private static byte[] typeset(FopFactory factory, Manuscript book) throws Exception {
        FOUserAgent agent = factory.newFOUserAgent();
        // Without a listener, FOP logs a line for every page.
        agent.getEventBroadcaster().addEventListener(event -> {
            if (event.getSeverity() != EventSeverity.INFO) throw new IllegalStateException(EventFormatter.format(event));
        });
        ByteArrayOutputStream pdf = new ByteArrayOutputStream();
        SAXParserFactory parsers = SAXParserFactory.newDefaultInstance();
        parsers.setNamespaceAware(true);
        InputSource source = new InputSource(new StringReader(book.xml.toString()));
        parsers.newSAXParser().parse(source, factory.newFop("application/pdf", agent, pdf).getDefaultHandler());
        return pdf.toByteArray();
    }

    /**
     * Checks that the pages have the book's letters in order, and returns a checksum of their content.
     * The rest of the file has the date and the JDK's colour profile.
     */
    private static long proofread(byte[] pdf, Manuscript book) throws IOException {
        StringBuilder letters = new StringBuilder();
        long sum = 0;
        for (Matcher page = PAGE.matcher(new String(pdf, StandardCharsets.ISO_8859_1)); page.find(); ) {
            byte[] content;
            try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(pdf, page.end(), pdf.length - page.end()))) {
                content = in.readAllBytes();
            }
            sum = 31 * sum + checksum(content);
            for (Matcher string = STRING.matcher(new String(content, StandardCharsets.ISO_8859_1)); string.find(); ) {
                for (int at = string.start(1); at < string.end(1); at++) {
                    if (Character.isLetter(content[at])) letters.append((char) content[at]);
                }
            }
        }
        check(letters.compareTo(book.letters) == 0, "the pages do not have the book's text");
        return sum;
    }

    @Override
    long iterate(File folder) throws Exception {
        FopFactory factory = FopFactory.newInstance(folder.toURI());
        // The cache would be a file in the user's home.
        factory.getFontManager().disableFontCache();
        Dice dice = new Dice(number("seed"));
        long sum = 0;
        for (int left = sized(1, 2); left > 0; left--) {
            Manuscript book = new Manuscript(dice, count("scale") == 0 ? 3 : 55);
            sum = 31 * sum + proofread(typeset(factory, book), book);
        }
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        System.setProperty("java.awt.headless", "true");
        new Books().start(arguments);
    }
}
