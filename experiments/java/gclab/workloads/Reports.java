package gclab.workloads;

import java.io.File;
import java.io.StringReader;
import java.io.StringWriter;
import javax.xml.transform.Templates;
import javax.xml.transform.Transformer;
import javax.xml.transform.TransformerException;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;

/** Runs Xalan on several threads that share one stylesheet, turning a list of orders into HTML. */
public final class Reports extends Application {
    private static final int HIGHEST_PRICE = 999;

    /** The number of items at each price. */
    private int[] items;

    private String orders() {
        Dice dice = new Dice(number("seed"));
        items = new int[HIGHEST_PRICE + 1];
        StringBuilder xml = new StringBuilder("<orders>");
        for (int order = 0; order < (count("scale") == 0 ? 10 : 600); order++) {
            xml.append("<order id='").append(order).append("' customer='c").append(dice.below(97)).append("'>");
            for (int lot = dice.below(5); lot >= 0; lot--) {
                int price = 1 + dice.below(HIGHEST_PRICE);
                items[price]++;
                xml.append("<item part='p").append(dice.below(300)).append("' count='").append(1 + dice.below(9));
                xml.append("' price='").append(price).append("'>lot ").append(lot).append(" of order ").append(order).append("</item>");
            }
            xml.append("</order>\n");
        }
        return xml.append("</orders>").toString();
    }

    private long report(Templates sheet, String orders, int leastPrice) throws TransformerException {
        Transformer transformer = sheet.newTransformer();
        transformer.setParameter("least", leastPrice);
        StringWriter out = new StringWriter();
        transformer.transform(new StreamSource(new StringReader(orders)), new StreamResult(out));
        String html = out.toString();
        int rows = 0;
        for (int at = html.indexOf("<tr "); at >= 0; at = html.indexOf("<tr ", at + 1)) rows++;
        for (int price = leastPrice; price <= HIGHEST_PRICE; price++) rows -= items[price];
        check(rows == 0, "a report has the wrong number of rows");
        return checksum(html);
    }

    @Override
    long iterate(File folder) throws Exception {
        String orders = orders();
        Templates sheet = new org.apache.xalan.processor.TransformerFactoryImpl()
                .newTemplates(new StreamSource(new StringReader(resource("report.xsl"))));
        return onThreads(THREADS, thread -> {
            long sum = 0;
            for (int number = thread; number < sized(4, 20); number += THREADS) sum += report(sheet, orders, number % 100);
            return sum;
        });
    }

    public static void main(String[] arguments) throws Exception {
        new Reports().start(arguments);
    }
}
