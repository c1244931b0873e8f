import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** A walk through the JDK's class library and its native libraries. */
public class Library {
    enum Colour { RED, GREEN }

    record Point(int x, String label, Colour colour) implements Serializable {}

    public static void main(String[] args) throws Exception {
        List<Point> points = new Random(1).ints(300, 0, 50).mapToObj(x -> new Point(x, "p\u00e9\u4e16" + x, Colour.values()[x % 2])).toList();
        System.out.println(new TreeMap<>(points.stream().collect(Collectors.groupingBy(Point::colour, Collectors.summingInt(Point::x)))));
        System.out.println(String.format(Locale.ROOT, "%8.3f %x %s", Math.PI, -5, LocalDate.of(2000, 2, 28).plusDays(2)));
        System.out.println(BigInteger.TWO.pow(200).mod(BigInteger.TEN.pow(30)) + " " + new BigDecimal("1.10").pow(9));
        System.out.println(Pattern.compile("(\\w+)@(\\w+)").matcher("one@two, three@four").replaceAll("$2:$1"));

        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(new GZIPOutputStream(packed))) {
            out.writeObject(points.toArray(new Point[0]));
        }
        Path file = Files.createTempFile("library", ".bin");
        Files.write(file, packed.toByteArray());
        byte[] read = Files.readAllBytes(file);
        Files.delete(file);
        try (ObjectInputStream in = new ObjectInputStream(new GZIPInputStream(new ByteArrayInputStream(read)))) {
            System.out.println(Arrays.asList((Point[]) in.readObject()).equals(points) + " " + Files.exists(file));
        }
        System.out.println(HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(points.toString().getBytes("UTF-8"))));

        for (ByteBuffer buffer : List.of(ByteBuffer.allocate(64), ByteBuffer.allocateDirect(64))) {
            buffer.put((byte) 1).putLong(0x0102030405060708L).order(ByteOrder.LITTLE_ENDIAN).putDouble(0.5).order(ByteOrder.BIG_ENDIAN);
            buffer.asIntBuffer().put(new int[] {1, 2, 3, 4, 5, 6, 7, 8});
            System.out.println(buffer.clear().hashCode() + " " + buffer.getInt(2) + " " + buffer.mismatch(ByteBuffer.allocate(64).put(0, (byte) 1)));
        }
        for (int at = 0; at < 20; at++) {
            char[] a = new char[19], b = new char[20];
            b[at] = 0x100;
            System.out.print(Arrays.mismatch(a, b) + " ");
        }
        System.out.println(Library.class.getClassLoader().getName() + " " + java.sql.Date.class.getClassLoader().getName() + " " + String.class.getClassLoader());
    }
}
