import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.InputStreamReader;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import java.util.zip.GZIPOutputStream;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Idioms of input and output: streams, buffers, checksums, digests and ciphers. */
final class Bytes {
    private Bytes() {}

    static Idioms.Idiom through(ByteBuffer buffer) {
        return () -> {
            long sum = 0;
            for (buffer.clear(); buffer.remaining() >= 12; ) buffer.putInt(buffer.position()).putLong(7);
            for (buffer.flip(); buffer.hasRemaining(); ) sum += buffer.getInt() * buffer.getLong();
            return sum;
        };
    }

    static Idioms.Idiom checking(Checksum checksum, byte[] bytes) {
        return () -> {
            checksum.reset();
            checksum.update(bytes);
            return checksum.getValue();
        };
    }

    static Idioms.Idiom digesting(String algorithm, byte[] bytes) throws Exception {
        MessageDigest digest = MessageDigest.getInstance(algorithm);
        return () -> ByteBuffer.wrap(digest.digest(bytes)).getLong();
    }

    static void register() {
        byte[] bytes = Data.bytes(32 << 10);
        byte[] lines = Data.text(3000).replace("a ", "\n").getBytes(StandardCharsets.UTF_8);
        Idioms.ALL.put("data-streams", () -> () -> {
            ByteArrayOutputStream written = new ByteArrayOutputStream();
            DataOutputStream out = new DataOutputStream(written);
            for (int i = 0; i < 500; i++) {
                out.writeInt(i);
                out.writeUTF("name");
            }
            DataInputStream in = new DataInputStream(new ByteArrayInputStream(written.toByteArray()));
            long sum = 0;
            for (int i = 0; i < 500; i++) sum += in.readInt() + in.readUTF().length();
            return sum;
        });
        Idioms.ALL.put("read-lines", () -> () -> {
            BufferedReader reader = new BufferedReader(new InputStreamReader(new ByteArrayInputStream(lines), StandardCharsets.UTF_8));
            long sum = 0;
            for (String line; (line = reader.readLine()) != null; ) sum += line.length();
            return sum;
        });
        Idioms.ALL.put("files", () -> {
            Path file = Files.createTempFile("idioms", null);
            file.toFile().deleteOnExit();
            Files.write(file, bytes);
            return () -> Files.readAllBytes(file).length + Files.size(file);
        });
        Idioms.ALL.put("serialization", () -> {
            List<String> words = new ArrayList<>(List.of(Data.words(200)));
            return () -> {
                ByteArrayOutputStream written = new ByteArrayOutputStream();
                try (ObjectOutputStream out = new ObjectOutputStream(written)) {
                    out.writeObject(words);
                }
                return new ObjectInputStream(new ByteArrayInputStream(written.toByteArray())).readObject().hashCode();
            };
        });
        Idioms.ALL.put("gzip", () -> () -> {
            try (GZIPOutputStream out = new GZIPOutputStream(new ByteArrayOutputStream())) {
                out.write(lines, 0, 4096);
            }
            return lines.length;
        });
        Idioms.ALL.put("heap-buffer", () -> through(ByteBuffer.allocate(48_000)));
        Idioms.ALL.put("direct-buffer", () -> through(ByteBuffer.allocateDirect(48_000)));
        Idioms.ALL.put("crc32", () -> checking(new CRC32(), bytes));
        Idioms.ALL.put("crc32c", () -> checking(new CRC32C(), bytes));
        Idioms.ALL.put("adler32", () -> checking(new Adler32(), bytes));
        Idioms.ALL.put("md5", () -> digesting("MD5", bytes));
        Idioms.ALL.put("sha-1", () -> digesting("SHA-1", bytes));
        Idioms.ALL.put("sha-256", () -> digesting("SHA-256", bytes));
        Idioms.ALL.put("sha-512", () -> digesting("SHA-512", bytes));
        Idioms.ALL.put("sha-3", () -> digesting("SHA3-256", bytes));
        Idioms.ALL.put("aes-cbc", () -> {
            Cipher cipher = Cipher.getInstance("AES/CBC/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes, 0, 16, "AES"), new IvParameterSpec(bytes, 16, 16));
            return () -> ByteBuffer.wrap(cipher.doFinal(bytes, 0, 16 << 10)).getLong(8 << 10);
        });
        Idioms.ALL.put("base64", () -> () -> Base64.getDecoder().decode(Base64.getEncoder().encode(bytes))[99]);
        Idioms.ALL.put("aes-gcm", () -> {
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            SecretKeySpec key = new SecretKeySpec(bytes, 0, 16, "AES");
            ByteBuffer nonce = ByteBuffer.allocate(12);
            return () -> {
                cipher.init(Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, nonce.putLong(0, nonce.getLong(0) + 1).array()));
                return ByteBuffer.wrap(cipher.doFinal(bytes, 0, 16 << 10)).getLong(16 << 10);
            };
        });
    }
}
