import java.io.BufferedWriter;
import java.io.ByteArrayOutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Idioms of strings. */
final class Texts {
    private Texts() {}

    static void register() {
        String[] words = Data.words(1000);
        String text = Data.text(1000);
        Idioms.ALL.put("builder", () -> () -> {
            StringBuilder builder = new StringBuilder();
            for (int i = 0; i < words.length; i++) builder.append(words[i]).append('=').append(i).append(", ");
            return builder.toString().length();
        });
        Idioms.ALL.put("concatenation", () -> () -> {
            long sum = 0;
            for (int i = 0; i < words.length; i++) sum += ("<" + words[i] + " id=" + i + ">").hashCode();
            return sum;
        });
        Idioms.ALL.put("split-join", () -> () -> String.join(",", text.split(" ")).length());
        Idioms.ALL.put("search", () -> () -> {
            long sum = text.replace("ab", "xyz").length();
            for (int i = 0; i < 40; i++) sum += text.indexOf(words[i * 25]);
            for (String word : words) sum += word.startsWith("a") || word.substring(1).contains("e") ? 1 : 0;
            return sum;
        });
        Idioms.ALL.put("characters", () -> () -> {
            long sum = text.toUpperCase(Locale.ROOT).length();
            for (int i = 0; i < text.length(); i++) sum += Character.isLetter(text.charAt(i)) ? text.charAt(i) : 0;
            return sum;
        });
        Idioms.ALL.put("regex", () -> {
            Pattern pattern = Pattern.compile("\\b([a-m]\\w*)([aeiou])\\s");
            return () -> {
                long sum = 0;
                for (Matcher matcher = pattern.matcher(text); matcher.find(); ) sum += matcher.group(1).length();
                return sum;
            };
        });
        Idioms.ALL.put("format", () -> () -> {
            long sum = 0;
            for (int i = 0; i < 100; i++) sum += String.format(Locale.ROOT, "%-12s %5d %.2f", words[i], i, i / 7.0).length();
            return sum;
        });
        Idioms.ALL.put("utf-16", () -> {
            String wide = text.replace('a', 'ж'), same = new String(wide.toCharArray());
            return () -> wide.indexOf("zzzжq") + wide.indexOf('з') + wide.compareTo(same) + new String(wide.toCharArray()).hashCode();
        });
        Idioms.ALL.put("writer", () -> () -> {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (Writer writer = new BufferedWriter(new OutputStreamWriter(bytes, StandardCharsets.UTF_8))) {
                for (int i = 0; i < 4; i++) writer.write(text);
            }
            return bytes.size();
        });
        Idioms.ALL.put("utf-8", () -> {
            String mixed = text.replace('q', 'é').replace('z', '字');
            return () -> {
                long sum = 0;
                for (String each : new String[] {text, mixed}) {
                    sum += new String(each.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).length();
                }
                return sum;
            };
        });
        Idioms.ALL.put("parse-numbers", () -> () -> {
            double sum = 0;
            for (int i = 0; i < 300; i++) sum += Long.parseLong(Long.toString(i * 7919L * i)) + Double.parseDouble(i + ".25");
            return (long) sum;
        });
        Idioms.ALL.put("dates", () -> () -> {
            long sum = 0;
            for (int i = 0; i < 200; i++) sum += LocalDate.parse(LocalDate.ofEpochDay(i * 97L).toString()).getDayOfYear();
            return sum;
        });
    }
}
