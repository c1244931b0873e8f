import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.FileChannel;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** Files, compression, subprocesses and loopback sockets, all through the JDK's native libraries. */
public class InputOutput {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    static void files() throws IOException {
        Path file = Files.writeString(Files.createTempFile("gclab", null), "mapped");
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, channel.size());
            mapped.put(0, (byte) 'c');
            channel.lock().release();
        }
        System.out.println(Files.readString(file));
        Files.delete(file);
        try {
            Files.size(file);
        } catch (NoSuchFileException e) {
            System.out.println("deleted");
        }
    }

    static void compression() throws IOException {
        byte[] text = "to and fro ".repeat(5000).getBytes();
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(text);
        }
        System.out.println(Arrays.equals(text, new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes()));
    }

    static void subprocesses() throws Exception {
        Process shell = new ProcessBuilder("sh", "-c", "read word; echo $word$word; exit 3").start();
        try (OutputStream in = shell.getOutputStream()) {
            in.write("echo\n".getBytes());
        }
        System.out.print(new String(shell.getInputStream().readAllBytes()));
        System.out.println(shell.waitFor());
        // A child must not inherit an ignored SIGPIPE.
        System.out.println(new ProcessBuilder("sh", "-c", "kill -PIPE $$").start().waitFor());
        try {
            new ProcessBuilder("/no/such/program").start();
        } catch (IOException e) {
            System.out.println(e.getMessage());
        }
    }

    static void sockets() throws IOException {
        try (ServerSocket server = new ServerSocket(0, 1, LOOPBACK);
                Socket client = new Socket(LOOPBACK, server.getLocalPort());
                Socket accepted = server.accept()) {
            client.getOutputStream().write(7);
            System.out.println(accepted.getInputStream().read());
            accepted.setSoTimeout(1);
            accepted.getInputStream().read();
        } catch (SocketTimeoutException e) {
            System.out.println(e.getMessage());
        }
        try (Selector selector = Selector.open(); DatagramChannel channel = DatagramChannel.open()) {
            channel.bind(new InetSocketAddress(LOOPBACK, 0)).configureBlocking(false).register(selector, SelectionKey.OP_READ);
            channel.send(ByteBuffer.wrap(new byte[] {9}), channel.getLocalAddress());
            ByteBuffer received = ByteBuffer.allocateDirect(1);
            System.out.println(selector.select());
            channel.receive(received);
            System.out.println(received.get(0));
        }
    }

    /** A thread that is blocked in C neither holds up a collection nor misses an interrupt. */
    static void interruption() throws Exception {
        Pipe pipe = Pipe.open();
        Thread reader = new Thread(() -> {
            try {
                pipe.source().read(ByteBuffer.allocate(1));
            } catch (IOException e) {
                System.out.println(e instanceof ClosedByInterruptException);
            }
        });
        reader.start();
        while (Arrays.stream(reader.getStackTrace()).noneMatch(frame -> frame.getMethodName().equals("read0"))) Thread.yield();
        System.gc();
        reader.interrupt();
        reader.join();
        try {
            pipe.sink().write(ByteBuffer.allocate(1));
        } catch (IOException e) {
            System.out.println(e.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        files();
        compression();
        subprocesses();
        sockets();
        interruption();
    }
}
